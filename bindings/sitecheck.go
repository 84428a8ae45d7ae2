package bindings

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// maxProblemCount limits the problems of one answer. Each may cost a search for similar names.
const maxProblemCount = 200

// CheckSites answers run.OpCheck. It waits for the tool lists that the answer depends on.
func (r *Registry) CheckSites(ctx context.Context, request run.CheckRequest, formatSignature func(*catalog.Entry) string) run.CheckAnswer {
	var startErrors map[string]error
	if request.Next == nil || r.mayBeWrite(*request.Next) {
		startErrors = r.awaitCertainServers(ctx, request)
	}
	isWrite := request.Next != nil && r.mayBeWrite(*request.Next) // its server may have listed its tools meanwhile
	checker := siteChecker{registry: r, snapshot: r.Snapshot(), formatSignature: formatSignature}
	checker.findToolChanges(request)
	var problems []run.Problem
	mustStop := false
	isComplete := true
	for i, site := range request.Sites {
		if len(problems) == maxProblemCount {
			break
		}
		server, _ := checker.snapshot.Server(site.Namespace)
		if checker.snapshot.isStale(server) && !r.isDenied(server.Name, site.Tool) {
			isComplete = false
			if err := startErrors[site.Namespace]; err != nil && request.Next == nil {
				problems = append(problems, run.Problem{Site: i, Message: fmt.Sprintf("tools.%s.%s cannot be checked: %v", site.Namespace, site.Tool, err)})
			}
		} else if problem := checker.checkSite(server, site); problem.Message != "" {
			problem.Site = i
			problems = append(problems, problem)
			mustStop = mustStop || isWrite && slices.Contains(request.Certain, i)
		}
	}
	if mustStop || request.Next == nil {
		return run.CheckAnswer{Problems: problems}
	}
	// Once a write has been sent, stopping the script could skip its cleanup.
	return run.CheckAnswer{IsFinal: isWrite || isComplete && len(problems) == 0}
}

// mayBeWrite trusts a cached tool list, so that a read does not wait for the servers of later calls.
func (r *Registry) mayBeWrite(name run.ToolName) bool {
	tool := r.Snapshot().Lookup(name.Namespace, name.Tool)
	return tool == nil || tool.IsWrite()
}

// awaitCertainServers waits for the servers of the calls that the script cannot skip, and returns their errors by namespace.
func (r *Registry) awaitCertainServers(ctx context.Context, request run.CheckRequest) map[string]error {
	snapshot := r.Snapshot()
	var namespaces []string
	for _, index := range request.Certain {
		if uint(index) >= uint(len(request.Sites)) {
			continue
		}
		namespace := request.Sites[index].Namespace
		if server, _ := snapshot.Server(namespace); snapshot.isStale(server) && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	errs := make([]error, len(namespaces))
	var group sync.WaitGroup
	for i, namespace := range namespaces {
		group.Go(func() { _, errs[i] = r.Await(ctx, namespace) })
	}
	group.Wait()
	byNamespace := map[string]error{}
	for i, namespace := range namespaces {
		byNamespace[namespace] = errs[i]
	}
	return byNamespace
}

// A siteChecker checks the calls of one script against one snapshot.
type siteChecker struct {
	registry        *Registry
	snapshot        *Snapshot
	formatSignature func(*catalog.Entry) string

	written  map[string]bool             // the servers that the script writes to
	changers map[string][]*catalog.Entry // by server, the script's tools that appear to change the tool list
}

func (c *siteChecker) findToolChanges(request run.CheckRequest) {
	c.written = map[string]bool{}
	c.changers = map[string][]*catalog.Entry{}
	called := request.Called
	if request.Next != nil {
		called = append(slices.Clip(called), *request.Next)
	}
	for _, name := range called {
		if tool := c.snapshot.Lookup(name.Namespace, name.Tool); tool != nil {
			c.written[tool.Server] = c.written[tool.Server] || tool.IsWrite()
			if suggestsToolChange(tool) {
				c.changers[tool.Server] = append(c.changers[tool.Server], tool)
			}
		}
	}
}

// suggestsToolChange reports whether the name or description of a tool suggests that calling it adds or changes tools.
func suggestsToolChange(tool *catalog.Entry) bool {
	for word := range fuzzy.Words(tool.Name) {
		switch strings.ToLower(word) {
		case "tool", "tools", "toolset", "toolsets", "plugin", "enable", "activate", "unlock", "load", "install", "register", "mount",
			"open", "connect", "login", "auth", "authenticate", "switch", "use", "init", "initialize":
			return true
		}
	}
	return strings.Contains(tool.Description, "toolset") || strings.Contains(tool.Description, " tools")
}

// checkSite returns the problem of a call, which has no message if the call may succeed.
func (c *siteChecker) checkSite(server catalog.Server, site run.CallSite) run.Problem {
	tool := c.snapshot.Lookup(site.Namespace, site.Tool)
	if tool == nil {
		if c.mayAppear(server, site.Tool) {
			return run.Problem{}
		}
		problem := run.Problem{Message: c.registry.FormatNotFound(site.Namespace, site.Tool)}
		if paths := c.snapshot.SuggestPaths(site.Namespace, site.Tool); len(paths) > 0 && c.snapshot.Find(paths[0]) != nil {
			problem.Signature = c.formatSignature(c.snapshot.Find(paths[0]))
		}
		return problem
	}
	schemaMayChange := server.ListMayChange && slices.ContainsFunc(c.changers[server.Name], func(other *catalog.Entry) bool { return other != tool })
	if schemaMayChange || len(site.Input) == 0 || bytes.HasPrefix(site.Input, []byte(rawjson.PlaceholderPrefix)) {
		return run.Problem{}
	}
	if err := validateCall(server, tool, site.Input, true); err != nil {
		return run.Problem{Message: tool.Path + ": " + err.Error(), Signature: c.formatSignature(tool)}
	}
	return run.Problem{}
}

// mayAppear reports whether another call of the script could add the tool name to server.
func (c *siteChecker) mayAppear(server catalog.Server, name string) bool {
	switch {
	case server.Name == "" || c.registry.isDenied(server.Name, name):
		return false
	case len(c.changers[server.Name]) > 0:
		return true
	case !server.ListMayChange || !c.written[server.Name] && !server.IsInProcess: // a write to any server can create a saved script
		return false
	}
	// Most servers declare that their list may change, so a name that is one typo away from a tool counts as a mistake.
	folded := []rune(fuzzy.Fold(name))
	maxEdits := min(max(len(folded)/6, 1), 2)
	return !slices.ContainsFunc(server.Tools, func(tool catalog.Tool) bool {
		return fuzzy.Distance(folded, []rune(fuzzy.Fold(tool.Name)), maxEdits) <= maxEdits
	})
}
