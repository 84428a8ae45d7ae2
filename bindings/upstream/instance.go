package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
)

// An instance is one process or HTTP session of a server. A stopped instance is replaced, never restarted.
type instance struct {
	cancelStart context.CancelFunc // aborts startup
	started     chan struct{}      // closed when startup has succeeded or failed
	startErr    error              // set before started is closed

	connection   *connection  // nil during startup and after detachInstance
	waitingCalls []*callState // calls to send when startup completes
	activeCalls  int          // calls that are assigned to the instance and have not completed
	key          string       // in server.keyedInstances: with Config.PerSession the owning session, and otherwise see roots.go
	roots        string       // the answer to roots/list
	users        idSet        // the sessions whose calls were routed to it
	record       *instanceRecord
	used         bool // a call or Pool.Await has needed the instance
	detached     bool
	idleTimer    *time.Timer
	lastUsed     time.Time
}

// listInstances returns the keyed instances and the shared one.
func (s *server) listInstances() []*instance {
	all := s.keyedInstances.Values()
	if s.sharedInstance != nil {
		all = append(all, s.sharedInstance)
	}
	return all
}

// getOrStartAnyInstance returns an existing instance, or starts the shared one if there is none.
func (s *server) getOrStartAnyInstance() (*instance, error) {
	if _, i, ok := s.keyedInstances.GetOldest(); ok && s.sharedInstance == nil {
		return i, nil
	}
	return s.getOrStartSharedInstance()
}

// getOrStartSharedInstance returns the instance for the calls that need none of their own.
func (s *server) getOrStartSharedInstance() (*instance, error) {
	if s.sharedInstance != nil {
		return s.sharedInstance, nil
	}
	if err := s.checkCanStart(); err != nil {
		return nil, err
	}
	s.sharedInstance = s.launchInstance()
	return s.sharedInstance, nil
}

// getOrStartInstance returns the instance that must serve call.
func (s *server) getOrStartInstance(call *callState) (*instance, error) {
	if s.PerSession {
		if i, ok := s.keyedInstances.Peek(call.Session); ok {
			return i, nil
		}
		return s.startKeyedInstance(call.Session, call)
	}
	if call.roots == "" {
		return s.getOrStartSharedInstance()
	}
	if i := s.findInstanceForRoots(call); i != nil {
		return i, nil
	}
	return s.startKeyedInstance(call.roots, call)
}

// startKeyedInstance adds an instance for call under key. It takes over the shared instance, such as one that was
// started to list the tools, unless another session has used that.
func (s *server) startKeyedInstance(key string, call *callState) (*instance, error) {
	i := s.sharedInstance
	canTakeOver := i != nil && !i.users.hasOtherID(call.Session)
	if !canTakeOver {
		if err := s.checkCanStart(); err != nil {
			return nil, err
		}
	}
	if err := s.evictIfFull(); err != nil {
		return nil, err
	}
	if canTakeOver {
		s.sharedInstance = nil
	} else {
		i = s.launchInstance()
	}
	s.addKeyedInstance(key, i)
	return i, nil
}

func (s *server) addKeyedInstance(key string, i *instance) {
	i.key = key
	s.keyedInstances.Add(key, i)
}

// evictIfFull stops the least recently used idle instance if the server has MaxInstances of them.
func (s *server) evictIfFull() error {
	if s.keyedInstances.Len() < s.MaxInstances {
		return nil
	}
	_, oldest, found := s.keyedInstances.FindOldestIdle()
	if !found {
		return fmt.Errorf("all %d of its instances are busy with other sessions (maxInstances); try again shortly", s.MaxInstances)
	}
	s.stopInstance(oldest, fmt.Errorf("evicted: maxInstances (%d) reached", s.MaxInstances))
	return nil
}

// launchInstance returns a new instance, and starts it on another goroutine after the backoff delay.
func (s *server) launchInstance() *instance {
	ctx, cancel := context.WithCancel(s.pool.ctx)
	i := &instance{cancelStart: cancel, started: make(chan struct{}), lastUsed: time.Now(), record: new(instanceRecord)}
	if s.Idle > 0 {
		i.idleTimer = time.AfterFunc(s.Idle, func() { s.closeIfIdle(i) })
	}
	wait := time.Until(s.retryAt)
	predecessor := s.lastClosed
	s.pool.tasks.Go(func() {
		defer close(i.started)
		defer cancel()
		if predecessor != nil {
			<-predecessor // The previous process may hold a port or a lock.
		}
		sleep.For(ctx, wait)
		s.startInstance(ctx, i)
	})
	return i
}

// startInstance connects i, fetches the tool list if it is not yet current, and sends or fails the waiting calls. It
// acquires s.mu.
func (s *server) startInstance(ctx context.Context, i *instance) {
	startTime := time.Now()
	c, err := s.connect(ctx, i)
	listed := s.toolsCurrent.Load()
	if err == nil && !listed {
		err = s.fetchTools(ctx, c, startTime)
	}

	s.mu.Lock()
	missing := s.describeMissingTools()
	if err == nil && (c.err != nil || i.detached) {
		err = errors.Join(c.err, ctx.Err())
	}
	if err == nil {
		s.attachConnection(i, c, startTime)
		if listed || c.pendingRefreshes > 0 {
			c.pendingRefreshes = 0
			c.scheduleToolRefresh() // Runs after the waiting calls were sent, so that it does not delay them.
		}
	} else {
		i.startErr = s.handleStartFailure(i, c, err, startTime)
	}
	changed := missing != s.describeMissingTools()
	report := err != nil && s.pool.ctx.Err() == nil
	s.dispatchAndUnlock()

	if report {
		s.log(slog.LevelWarn, "server did not start", "error", i.startErr)
	}
	if changed {
		s.pool.notifyChange()
	}
}

// attachConnection completes the startup of i: it clears the server's errors and sends the waiting calls.
func (s *server) attachConnection(i *instance, c *connection, startTime time.Time) {
	i.connection = c
	c.instance = i
	i.record.isStateless = c.isModern() && c.isStreamableHTTP()
	s.markUsed(i)
	s.lastFailure = nil
	s.requestFailure = nil
	s.retryAt = time.Time{}
	s.protocol = c.version
	s.startedAt = startTime
	s.startupDuration = time.Since(startTime)
	s.sendWaitingCalls(i)
	c.subscribeToToolChanges()
}

// handleStartFailure records err, fails the waiting calls and returns their error. c may be nil.
func (s *server) handleStartFailure(i *instance, c *connection, err error, startTime time.Time) error {
	failure := s.wrapError(fmt.Errorf("it did not start: %w", err))
	if c != nil {
		failure.stderr = c.getStderrTail()
		c.close(err)
	}
	if !i.detached {
		// After a slow failure, back off for as long as the attempt took, so that calls fail fast.
		var minDelay time.Duration
		if elapsed := time.Since(startTime); elapsed > 5*maxBlockingBackoff {
			minDelay = elapsed
		}
		s.recordFailure(failure, minDelay)
		s.stopInstance(i, failure)
	}
	return failure
}

// closeIfIdle is the callback of i.idleTimer. It stops i if it was unused for Config.Idle, and otherwise resets the
// timer.
func (s *server) closeIfIdle(i *instance) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	switch remaining := s.Idle - time.Since(i.lastUsed); {
	case i.detached:
	case i.activeCalls > 0 || i.connection == nil:
		i.idleTimer.Reset(s.Idle)
	case remaining > 0:
		i.idleTimer.Reset(remaining)
	default:
		s.stopInstance(i, fmt.Errorf("it was unused for %v", s.Idle))
	}
}

// stopInstance detaches i and closes its connection, which fails its calls with reason.
func (s *server) stopInstance(i *instance, reason error) {
	c := i.connection
	s.detachInstance(i, reason)
	if c != nil {
		c.close(reason)
	}
}

// detachInstance removes i from the server, so that the next call starts another instance. It fails the waiting calls
// with reason, and leaves the connection open.
func (s *server) detachInstance(i *instance, reason error) {
	if i.detached {
		return
	}
	if c := i.connection; c != nil && (c.hasSucceeded || time.Since(c.openedAt) > stableUptime) {
		s.failureCount = 0
	}
	if s.sharedInstance == i {
		s.sharedInstance = nil
	} else {
		s.keyedInstances.Remove(i.key)
	}
	i.record.closeReason = s.wrapError(reason).reason
	if i.connection != nil && i.connection.sessionTools != nil {
		s.pool.tasks.Go(s.pool.notifyChange)
	}
	if i.idleTimer != nil {
		i.idleTimer.Stop()
	}
	for _, call := range i.waitingCalls {
		s.failCall(call, reason)
	}
	i.cancelStart()
	i.detached = true
	i.connection = nil
	i.waitingCalls = nil
}

// markUsed restarts the idle period of i, and makes it the last candidate for eviction.
func (s *server) markUsed(i *instance) {
	if i.idleTimer != nil {
		i.lastUsed = time.Now()
	}
	if i != s.sharedInstance && !i.detached {
		s.keyedInstances.Get(i.key)
	}
}
