package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings/internal/process"
	"github.com/codemode/codemode/bindings/internal/transport"
)

// connectStrategy selects the transport and the handshake of a connection attempt.
type connectStrategy int

const (
	probeWithTimeout    connectStrategy = iota // send server/discover, and fall back to initialize after a short timeout
	probeWithoutTimeout                        // for a modern server that was only slow
	skipProbe                                  // for a legacy server that the probe hangs or kills
	legacySSE
)

// connect opens a connection and performs the handshake. After a failure it tries the strategy that the error
// suggests. With an error it may also return the closed connection, for its stderr.
func (s *server) connect(ctx context.Context, owner *instance) (*connection, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.StartupTimeout, fmt.Errorf("it did not respond within its startup timeout of %v", s.StartupTimeout))
	defer cancel()
	s.mu.Lock()
	strategy := probeWithTimeout
	if s.SSE && s.Command == "" {
		strategy = legacySSE
	} else if s.skipProbe {
		strategy = skipProbe
	}
	s.mu.Unlock()

	var tried []connectStrategy
	var previous error
	for {
		c, err := s.openConnection(ctx, owner, strategy)
		if err != nil {
			if strategy == legacySSE && previous != nil && !isAuthError(err) && !errors.Is(err, transport.ErrCrossOriginEndpoint) {
				err = previous // The server probably does not use SSE, so the earlier error is more useful.
			}
			return nil, err
		}
		h := &handshake{connection: c, strategy: strategy}
		err = h.negotiate(ctx)
		s.mu.Lock()
		if err == nil {
			s.skipProbe = strategy == skipProbe
		} else {
			c.close(err)
		}
		s.dispatchAndUnlock()
		if err == nil {
			s.log(slog.LevelDebug, "server connected", "protocol", c.version)
			return c, nil
		}
		tried = append(tried, strategy)
		previous = err
		strategy = h.chooseNextStrategy(err)
		if ctx.Err() != nil || slices.Contains(tried, strategy) {
			return c, err
		}
		<-c.closed
	}
}

// chooseNextStrategy returns the strategy to try after err, or the current one if no other would help.
func (h *handshake) chooseNextStrategy(err error) connectStrategy {
	isRPCError := errors.As(err, new(*jsonrpc.Error))
	switch {
	case h.strategy == legacySSE:
	case isRPCError && (h.strategy == skipProbe || h.probeIgnored):
		return probeWithoutTimeout
	case hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed):
		return legacySSE
	case h.connection.server.Command != "":
		return skipProbe
	}
	return h.strategy
}

// openConnection returns a connection that is ready for the handshake.
func (s *server) openConnection(ctx context.Context, owner *instance, strategy connectStrategy) (*connection, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c := &connection{server: s, owner: owner, closed: make(chan struct{}), openedAt: time.Now()}
	c.ctx, c.cancel = context.WithCancel(s.pool.ctx)
	conn, err := s.openTransport(ctx, strategy, c)
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		c.close(err)
		return nil, s.describeTransportError(err)
	}
	c.transport = conn
	s.connections[c] = struct{}{}
	if closeReason := c.err; closeReason != nil { // The connection failed before c.transport was set, so close it again.
		c.err = nil
		c.close(closeReason)
	}
	return c, nil
}

// openTransport starts the server's process, or creates its HTTP transport.
func (s *server) openTransport(ctx context.Context, strategy connectStrategy, receiver transport.Receiver) (transport.Conn, error) {
	maxSize := int(s.pool.limits.Result)
	if s.Command != "" {
		return transport.StartStdio(process.Command{Name: s.Command, Args: s.Args, Env: s.Env, Dir: s.Dir}, maxSize, receiver)
	}
	remote := transport.Remote{URL: s.URL, Header: s.buildHTTPHeader(), MaxSize: maxSize}
	if s.tokens != nil {
		remote.Tokens = s.tokens
	}
	if remote.Header.Get("User-Agent") == "" {
		remote.Header.Set("User-Agent", "codemode/"+s.pool.options.Version)
	}
	if strategy == legacySSE {
		return transport.DialSSE(ctx, remote, receiver)
	}
	return transport.NewStreamable(remote, receiver), nil
}
