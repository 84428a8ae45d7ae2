package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

const (
	maxPages               = 10_000
	maxToolListAge         = 24 * time.Hour         // an older list is refreshed even if no script uses its server
	minRefreshInterval     = 100 * time.Millisecond // throttles a server that announces changes continuously
	firstAgeCheckDelay     = time.Second            // keeps the check from slowing startup
	maxConcurrentRefreshes = 4                      // servers that run at once only to refresh their lists
	ageCheckPeriod         = time.Hour
)

// A toolList is all that a server offers. It is immutable.
type toolList struct {
	document         []byte // the cached form: a JSON object with instructions, listChanged, resources, prompts, headers and tools
	instructions     string
	mayChange        bool // the server has the capability tools.listChanged
	tools            []catalog.Tool
	syntheticMethods map[string]string        // the MCP method of each synthetic tool, by tool name
	paramHeaders     map[string][]paramHeader // by tool
	requiresTask     map[string]bool          // by tool
}

// parseTools decodes a toolList.document. It logs and skips malformed tools.
func (s *server) parseTools(document []byte) *toolList {
	t := &toolList{document: document, paramHeaders: map[string][]paramHeader{}, requiresTask: map[string]bool{}}
	var resources, prompts, useParamHeaders bool
	seen := map[string]bool{}
	for key, value := range rawjson.Members(document) {
		switch string(key) {
		case "instructions":
			t.instructions = rawjson.Text(value)
		case "listChanged":
			t.mayChange = string(value) == "true"
		case "resources":
			resources = string(value) == "true"
		case "prompts":
			prompts = string(value) == "true"
		case "headers":
			useParamHeaders = string(value) == "true"
		case "tools":
			for raw := range rawjson.Elements(value) {
				if err := t.addTool(raw, useParamHeaders, seen); err != nil {
					s.log(slog.LevelWarn, "skipped a tool", "error", err, "tool", truncate.Prefix(string(raw), 100))
				}
			}
		}
	}
	t.addSyntheticTools(resources, prompts)
	return t
}

func (t *toolList) addTool(raw []byte, useParamHeaders bool, seen map[string]bool) error {
	tool, err := catalog.ParseTool(raw)
	if err != nil {
		return err
	}
	if seen[tool.Name] {
		return errors.New("it is listed twice")
	}
	// The substring tests spare nearly every definition two more passes.
	if bytes.Contains(raw, []byte(`visibility"`)) && isHiddenFromModel(raw) {
		return nil
	}
	if bytes.Contains(raw, []byte(`"taskSupport"`)) && rawjson.Text(rawjson.Get(rawjson.Get(raw, "execution"), "taskSupport")) == "required" {
		t.requiresTask[tool.Name] = true
	}
	if useParamHeaders {
		t.paramHeaders[tool.Name], err = findParamHeaders(tool.InputSchema)
		if err != nil {
			return err
		}
	}
	seen[tool.Name] = true
	t.tools = append(t.tools, tool)
	return nil
}

// isHiddenFromModel reports whether only the server's own user interface may call the tool with the definition raw.
func isHiddenFromModel(raw []byte) bool {
	meta := rawjson.Get(raw, "_meta")
	if visibility := rawjson.Get(rawjson.Get(meta, "ui"), "visibility"); len(visibility) > 0 && visibility[0] == '[' {
		return !slices.ContainsFunc(slices.Collect(rawjson.Elements(visibility)), func(audience []byte) bool { return rawjson.Text(audience) == "model" })
	}
	return rawjson.Text(rawjson.Get(meta, "openai/visibility")) == "private"
}

// listAllPages calls a paginated method, and returns the items under key of all pages as one JSON array.
// ttl is the shortest ttlMs of the pages, or noTTL.
func (c *connection) listAllPages(ctx context.Context, method, key string, meta []byte) (items []byte, ttl time.Duration, err error) {
	items = []byte("[")
	ttl = noTTL
	seen := map[string]bool{}
	var firstItems, cursor, next []byte
	for {
		page, err := c.callMethod(ctx, method, cursor, meta)
		pageItems := getArrayContent(page, key)
		// An empty cursor is valid, but some servers mean the end by it. They reject it, or start again.
		if string(next) == `""` && (isRejection(err) || err == nil && len(pageItems) > 0 && bytes.Equal(pageItems, firstItems)) {
			break
		}
		if err != nil {
			return nil, noTTL, err
		}
		if cursor == nil {
			firstItems = pageItems
		}
		if len(pageItems) > 0 {
			items = append(append(items, pageItems...), ',')
		}
		if limits := c.server.pool.limits; len(items) > int(limits.Result) {
			return nil, noTTL, limits.ResultError()
		}
		if pageTTL := parseTTL(page); pageTTL != noTTL && (ttl == noTTL || pageTTL < ttl) {
			ttl = pageTTL
		}
		next = rawjson.Get(page, "nextCursor")
		if next == nil || string(next) == "null" {
			break
		}
		if seen[string(next)] || len(seen) == maxPages {
			c.server.log(slog.LevelWarn, "stopped pagination: the cursor repeats or the page limit was reached", "method", method)
			break
		}
		seen[string(next)] = true
		cursor = fmt.Appendf(nil, `"cursor":%s,`, next)
	}
	return append(bytes.TrimSuffix(items, []byte(",")), ']'), ttl, nil
}

// getArrayContent returns the text between the brackets of the array under key, or nil.
func getArrayContent(object []byte, key string) []byte {
	value := rawjson.Get(object, key)
	if len(value) < len("[]") || value[0] != '[' {
		return nil
	}
	return bytes.TrimSpace(value[1 : len(value)-1])
}

func (r *handshakeResult) hasCapability(capability string) bool {
	value := string(rawjson.Get(r.capabilities, capability))
	return value != "" && value != "null" && value != "false"
}

// fetchTools fetches and publishes the tool list, unless a successful fetch started after since.
func (s *server) fetchTools(ctx context.Context, c *connection, since time.Time) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.CatalogTimeout, fmt.Errorf("no response within its catalog timeout of %v", s.CatalogTimeout))
	defer cancel()
	select {
	case s.fetchSemaphore <- struct{}{}:
		defer func() { <-s.fetchSemaphore }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s.mu.Lock()
	list := c.getTools()
	current := s.listedAt.After(since) && !c.hasPrivateTools()
	s.mu.Unlock()
	if current {
		return nil
	}

	startTime := time.Now()
	// Some servers have tools without declaring the capability, so always ask.
	tools, ttl, err := c.listAllPages(ctx, "tools/list", "tools", nil)
	if hasCode(err, jsonrpc.CodeMethodNotFound) || errors.As(err, new(*jsonrpc.Error)) && !c.hasCapability("tools") {
		tools = []byte("[]")
	} else if err != nil {
		return fmt.Errorf("listing its tools: %w", err)
	}
	if document := c.encodeToolList(tools); list == nil || !bytes.Equal(list.document, document) {
		list = s.parseTools(document)
	}
	s.mu.Lock()
	var changed bool
	if c.hasPrivateTools() {
		changed = c.setSessionTools(list)
	} else {
		changed = s.tools != list
		s.tools = list
		s.scheduleCacheSave(list.document)
	}
	s.listedAt = startTime
	s.mu.Unlock()
	if changed {
		s.pool.notifyChange()
	}
	c.setToolsExpiry(ttl)
	s.toolsCurrent.Store(true)
	return nil
}

// encodeToolList returns the redacted toolList.document for the JSON array tools.
func (c *connection) encodeToolList(tools []byte) []byte {
	return c.server.pool.redactor.JSON(fmt.Appendf(nil, `{"instructions":%s,"listChanged":%t,"resources":%t,"prompts":%t,"headers":%t,"tools":%s}`,
		rawjson.AppendQuoted(nil, c.instructions), c.announcesToolChanges(), c.hasCapability("resources"), c.hasCapability("prompts"), c.isModern() && c.isStreamableHTTP(), tools))
}

// scheduleToolRefresh fetches the tool list in the background. Calls during a fetch coalesce into one more fetch.
func (c *connection) scheduleToolRefresh() {
	if c.instance == nil { // startInstance checks pendingRefreshes after its own fetch.
		c.pendingRefreshes = 2
		return
	}
	c.pendingRefreshes = min(c.pendingRefreshes+1, 2)
	if c.pendingRefreshes > 1 || c.err != nil {
		return
	}
	s := c.server
	s.pool.tasks.Go(func() {
		for again := true; again; {
			if err := s.fetchTools(c.ctx, c, time.Now()); err != nil && c.ctx.Err() == nil {
				s.log(slog.LevelWarn, "kept the old tool list", "error", s.wrapError(err))
			}
			sleep.For(c.ctx, minRefreshInterval)
			s.mu.Lock()
			c.pendingRefreshes--
			again = c.pendingRefreshes > 0 && c.err == nil
			s.mu.Unlock()
		}
	})
}

// ensureToolsCurrent fetches the tool list if it came from the cache, has expired or is older than maxToolListAge.
func (s *server) ensureToolsCurrent(ctx context.Context, markUsed bool) error {
	since := time.Now().Add(-maxToolListAge)
	s.mu.Lock()
	current := s.listedAt.After(since)
	s.mu.Unlock()
	current = current && s.toolsCurrent.Load()
	if current && !s.hasExpiredTools() {
		return nil
	}
	i, err := s.awaitInstance(ctx, markUsed)
	if err != nil {
		return err
	}
	if current {
		awaitRefreshes(ctx, s.startExpiredRefresh())
		return nil
	}
	s.mu.Lock()
	c := i.connection
	s.mu.Unlock()
	if c == nil {
		return s.wrapError(errors.New("it stopped before it listed its tools"))
	}
	if err := s.fetchTools(ctx, c, since); err != nil {
		return s.wrapError(err)
	}
	return nil
}

// refreshStaleLists refreshes stale tool lists every ageCheckPeriod until the pool closes.
func (p *Pool) refreshStaleLists() {
	for delay := firstAgeCheckDelay; sleep.For(p.ctx, delay); delay = ageCheckPeriod {
		var refreshes errgroup.Group
		for _, s := range p.servers {
			refreshes.Go(s.refreshIfStale)
		}
		if err := refreshes.Wait(); err != nil && p.ctx.Err() == nil {
			p.options.Logger.Debug("kept an old tool list", "error", err)
		}
	}
}

// refreshSlots is shared by all pools, since a host has one pool for each server.
var refreshSlots = semaphore.NewWeighted(maxConcurrentRefreshes)

// refreshIfStale refreshes a list that is older than maxToolListAge. It stops an instance that it started, unless a
// call or Pool.Await has used it since.
func (s *server) refreshIfStale() error {
	s.mu.Lock()
	old := s.tools != nil && time.Since(s.cache.savedAt) > maxToolListAge && time.Since(s.listedAt) > maxToolListAge
	running := s.sharedInstance != nil
	s.mu.Unlock()
	if !old {
		return nil
	}
	if err := refreshSlots.Acquire(s.pool.ctx, 1); err != nil {
		return err
	}
	defer refreshSlots.Release(1)
	err := s.ensureToolsCurrent(s.pool.ctx, false)
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	if !running && s.sharedInstance != nil && !s.sharedInstance.used {
		s.stopInstance(s.sharedInstance, errors.New("it was started only to list its tools"))
	}
	return err
}
