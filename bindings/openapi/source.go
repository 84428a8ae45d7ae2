// Package openapi is the [bindings.Source] for a REST API: each operation of its OpenAPI document is a tool.
//
//	config.go       Config and Options
//	source.go       Source, its state and its status
//	load.go         converts the document or takes it from the cache; files.go reads its files
//	toolset.go      selects the operations and finds their servers
//	call.go         sends a call; credentials.go and client.go are its steps, and response.go converts the result
//
// Package internal/spec reads a document, and internal/request serializes an input.
package openapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/catalog"
)

const (
	// reloadInterval is the time after a failed load in which calls get the same error.
	reloadInterval = time.Second
	// maxIssuedTokens is the number of recent OAuth access tokens that stay masked.
	maxIssuedTokens = 16
)

// A Source provides the operations of one API.
type Source struct {
	config    Config
	options   Options
	calls     bindings.InProcess
	slots     *slotPool
	pacer     ratelimit.Pacer
	transport *http.Transport
	ctx       context.Context // ends at Close
	cancel    context.CancelFunc
	loaders   sync.WaitGroup

	mu           sync.Mutex
	tools        *toolSet      // nil until the document or the cache has been read
	isCurrent    bool          // tools has been compared with the document
	err          error         // why the last load failed
	loadEnded    chan struct{} // closed at the end of the last load
	listed       chan struct{} // closed when the first load has tools, which may be from the cache, or has failed
	startedAt    time.Time
	endedAt      time.Time
	issuedTokens []string
}

// New returns a source that loads its document in the background.
func New(config Config, options Options) *Source {
	s := &Source{config: config, options: options.withDefaults(), transport: transport.NewHTTPTransport(), listed: make(chan struct{})}
	s.calls.MaxConcurrentCalls = s.options.Limits.CallsPerServer
	s.slots = newSlotPool(s.options.Limits.CallsPerServer)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.registerSecrets()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startLoad()
	return s
}

// registerSecrets masks the configured credentials, and issuedTokens in addition to the recent ones.
func (s *Source) registerSecrets(issuedTokens ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issuedTokens = append(s.issuedTokens[max(0, len(s.issuedTokens)-maxIssuedTokens):], issuedTokens...)
	secrets := bindings.Secrets{Masked: slices.Concat(s.config.listSecrets(), s.issuedTokens), Private: s.config.Private()}
	s.options.Redactor.Set(map[string]bindings.Secrets{s.config.Name: secrets})
}

// startLoad requires s.mu.
func (s *Source) startLoad() {
	ended := make(chan struct{})
	s.loadEnded = ended
	s.startedAt = time.Now()
	s.endedAt = time.Time{}
	s.loaders.Go(func() {
		defer close(ended)
		tools, err := s.loadTools()
		if err != nil {
			err = errors.New(s.options.Redactor.Text(err.Error()))
			s.options.Logger.Warn("cannot load an OpenAPI document", "server", s.config.Name, "error", err)
		}
		s.publishTools(tools, true, err)
	})
}

// publishTools replaces the tools, which are nil with an error. isFinal is set at the end of a load.
func (s *Source) publishTools(tools *toolSet, isFinal bool, err error) {
	s.mu.Lock()
	hasChanged := tools != s.tools || err != nil
	isFirst := s.tools == nil && s.err == nil
	s.tools = tools
	s.err = err
	s.isCurrent = isFinal && err == nil
	if isFinal {
		s.endedAt = time.Now()
	}
	s.mu.Unlock()
	if hasChanged {
		s.options.OnChange()
	}
	if isFirst {
		close(s.listed)
	}
}

func (s *Source) getTools() *toolSet {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// Servers implements bindings.Source.
func (s *Source) Servers() []catalog.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.tools != nil:
		return []catalog.Server{s.tools.server}
	case s.err != nil:
		return []catalog.Server{{Name: s.config.Name, UnavailableReason: s.err.Error()}}
	}
	return []catalog.Server{{Name: s.config.Name, UnavailableReason: "still starting"}}
}

// IsCurrent implements bindings.Source.
func (s *Source) IsCurrent(string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.isCurrent
}

// Await implements bindings.Source. After a failure it loads the document again.
func (s *Source) Await(ctx context.Context, _ string) error {
	s.mu.Lock()
	if s.err != nil && !s.endedAt.IsZero() && time.Since(s.endedAt) > reloadInterval && s.ctx.Err() == nil {
		s.startLoad()
	}
	ended := s.loadEnded
	s.mu.Unlock()
	select {
	case <-ended:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return fmt.Errorf("the API %s is unavailable: %w", s.config.Name, s.err)
	}
	return nil
}

// AwaitStartup implements bindings.Source.
func (s *Source) AwaitStartup(ctx context.Context) {
	select {
	case <-s.listed:
	case <-ctx.Done():
	}
}

// Start implements bindings.Source.
func (s *Source) Start(invocations ...*bindings.Invocation) { s.calls.Go(s.invoke, invocations...) }

// Status implements bindings.Source.
func (s *Source) Status() []bindings.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := bindings.Status{Name: s.config.Name, State: bindings.Starting, Started: s.startedAt, InFlight: s.slots.countInUse()}
	if s.tools != nil {
		status.Protocol = s.tools.version
		status.Tools = len(s.tools.server.Tools)
		status.Warnings = s.tools.warnings
	}
	switch {
	case s.config.Unusable != "":
		status.State = bindings.Disabled
		status.Error = s.config.Unusable
	case s.err != nil:
		status.State = bindings.Failed
		status.Error = s.err.Error()
		status.Err = s.err
	case s.isCurrent:
		status.State = bindings.Connected
		status.StartupMS = float64(s.endedAt.Sub(s.startedAt)) / float64(time.Millisecond)
	}
	return []bindings.Status{status}
}

// Close implements bindings.Source.
func (s *Source) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.loaders.Wait()
	s.calls.Close()
	s.transport.CloseIdleConnections()
}
