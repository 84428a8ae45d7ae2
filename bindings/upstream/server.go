package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/codemode/codemode/bindings/internal/fairlimit"
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/lru"
	"github.com/codemode/codemode/internal/truncate"
)

// Restarts of a failing server use exponential backoff.
const (
	initialBackoff     = 100 * time.Millisecond
	maxBackoff         = 30 * time.Second
	maxBlockingBackoff = time.Second // a call waits for a backoff up to this long, and fails immediately otherwise
)

// A server supervises the instances of one Config, and owns their calls and tool list.
// Its methods require mu, except those that block or acquire it.
type server struct {
	Config
	pool           *Pool
	identity       string           // hash of the command line or URL; independent of headers and environment
	tokens         credentialSource // nil if only the configured headers are sent
	firstStart     <-chan struct{}  // instance.started of the instance that New launched, or nil
	toolsCurrent   atomic.Bool      // the tool list came from the server, and OnChange has been called
	fetchSemaphore chan struct{}    // semaphore that serializes fetches, so that an older list never replaces a newer one
	cache          cacheState
	toolsExpiry    atomic.Pointer[time.Time] // nil unless the tool list has a ttlMs
	pacer          ratelimit.Pacer           // used only for a URL
	offersRoots    bool                      // the handshake declares the roots capability

	// mu guards the remaining fields, and the server's instances, connections and calls. Code that may have queued a
	// message or completed a call must release it with dispatchAndUnlock or unlockAndFlush.
	mu             sync.Mutex
	limiter        *fairlimit.Limiter[*callState]          // enforces limits.callsPerServer, keyed by run id
	sharedInstance *instance                               // has no roots; with PerSession, no session has claimed it yet
	keyedInstances *lru.Table[string, *instance]           // by instance.key; empty unless PerSession or usesRoots is set
	usedInstances  *simplelru.LRU[string, *instanceRecord] // the instance that each session last used; nil until a call is sent
	connections    map[*connection]struct{}                // all open connections, with or without an instance
	lastClosed     <-chan struct{}                         // connection.closed of the most recently closed connection
	unflushed      []*connection                           // connections with queued messages
	completions    []completion

	tools          *toolList     // nil until it is loaded or fetched
	listedAt       time.Time     // start of the last successful fetch
	expiredRefresh chan struct{} // non-nil while an expired list is fetched
	skipProbe      bool          // the server hangs or exits on server/discover

	usesRoots          bool                    // an instance has sent roots/list
	asksRootsAtStartup bool                    // it did so before any call
	awaitingRoots      map[string][]*callState // by run id

	lastFailure     *serverError // the last startup failure or crash; cleared by a successful start
	requestFailure  *serverError // why a connected HTTP server cannot be called; cleared by a successful call
	failureCount    int          // consecutive failures, for backoff
	retryAt         time.Time    // end of the backoff
	protocol        string
	startedAt       time.Time
	startupDuration time.Duration
}

func newServer(pool *Pool, config Config) *server {
	s := &server{
		Config:         config.withDefaults(),
		pool:           pool,
		fetchSemaphore: make(chan struct{}, 1),
		limiter:        fairlimit.New[*callState](pool.limits.CallsPerServer),
		keyedInstances: lru.New[string](func(i *instance) bool { return i.activeCalls > 0 }),
		connections:    map[*connection]struct{}{},
	}
	s.identity = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Command, s.Args, s.URL)))
	s.offersRoots = !s.hasDirectoryArgument()
	s.tokens = s.newCredentialSource()
	return s
}

// loadOrFetchTools loads the tool list from the cache, or launches an instance to fetch it.
func (s *server) loadOrFetchTools() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Unusable != "" {
		s.lastFailure = s.wrapError(errors.New(s.Unusable))
		return
	}
	s.loadCache()
	if s.tools != nil {
		return
	}
	i, err := s.getOrStartAnyInstance()
	if err == nil {
		s.firstStart = i.started
	}
}

// getCatalogEntry returns the server with its currently known tools.
func (s *server) getCatalogEntry() catalog.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tools == nil {
		return catalog.Server{Name: s.Name, UnavailableReason: s.describeMissingTools()}
	}
	return s.newCatalogEntry(s.tools)
}

func (s *server) newCatalogEntry(list *toolList) catalog.Server {
	return catalog.Server{Name: s.Name, Instructions: list.instructions, Tools: list.tools, ListMayChange: list.mayChange, Identity: s.identity, Concurrency: s.Concurrency, SkipValidation: s.SkipValidation, Direct: s.Direct}
}

// describeMissingTools returns why the tool list is unavailable, or "" if it is available.
func (s *server) describeMissingTools() string {
	switch {
	case s.tools != nil:
		return ""
	case s.lastFailure != nil:
		return truncate.Prefix(s.lastFailure.reason, 200)
	}
	return "still starting"
}

// awaitInstance blocks until an instance has started. markUsed keeps refreshIfStale from stopping it.
func (s *server) awaitInstance(ctx context.Context, markUsed bool) (*instance, error) {
	s.mu.Lock()
	i, err := s.getOrStartAnyInstance()
	if err == nil && markUsed {
		i.used = true
	}
	s.mu.Unlock()
	if err != nil {
		return nil, s.newCallerError(err)
	}
	select {
	case <-i.started:
		if i.startErr != nil {
			return nil, s.newCallerError(i.startErr)
		}
		return i, nil
	case <-ctx.Done():
		return nil, s.wrapError(fmt.Errorf("it is still starting (%w)", ctx.Err()))
	}
}

// checkCanStart returns an error if the pool is closed, the server is unusable, or its remaining backoff exceeds
// maxBlockingBackoff.
func (s *server) checkCanStart() error {
	if s.pool.ctx.Err() != nil {
		return errClosed
	}
	if s.Unusable != "" {
		return s.lastFailure
	}
	if wait := time.Until(s.retryAt); wait > maxBlockingBackoff {
		backoffErr := *s.lastFailure
		backoffErr.reason += fmt.Sprintf("; it can be started again in %v", wait.Round(time.Second))
		return &backoffErr
	}
	return nil
}

// recordFailure stores err, and delays the next start by the backoff or minDelay, whichever is longer.
func (s *server) recordFailure(err *serverError, minDelay time.Duration) {
	if s.failureCount > 0 && !errors.Is(err, oauth.ErrLoginNeeded) {
		minDelay = max(minDelay, initialBackoff<<min(s.failureCount-1, 16))
	}
	s.lastFailure = err
	s.failureCount++
	s.retryAt = time.Now().Add(min(minDelay, maxBackoff))
}

func (s *server) log(level slog.Level, message string, attributes ...any) {
	s.pool.options.Logger.Log(context.Background(), level, message, append([]any{"server", s.Name}, attributes...)...)
}

// close cancels all calls, and stops all instances and connections.
func (s *server) close() {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	for c := range s.connections {
		for _, call := range c.taskCalls {
			c.cancelTask(call)
			s.failCall(call, errClosed)
		}
		for id, request := range c.pending.All() {
			if request.call != nil {
				c.cancelRequest(id) // A remote server would otherwise keep working.
				s.failCall(request.call, errClosed)
			}
		}
	}
	for _, i := range s.listInstances() {
		s.stopInstance(i, errClosed)
	}
	for c := range s.connections {
		c.close(errClosed)
	}
}
