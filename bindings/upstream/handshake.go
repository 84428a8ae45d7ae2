package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/internal/sleep"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	lastLegacyVersion = "2025-11-25"
	methodDiscover    = "server/discover"

	// Response timeouts for the server/discover probe and for the initialize request that follows an ignored probe.
	probeResponseTimeout      = time.Second
	initializeResponseTimeout = 3 * time.Second
)

var errNoResponse = errors.New("it does not respond")

// handshakeResult is the protocol version and the server properties that the handshake negotiated.
type handshakeResult struct {
	version      string
	capabilities []byte
	instructions string
	meta         []byte // the members of _meta that each modern request carries, each ending in a comma
}

// isModern reports whether the protocol version is later than lastLegacyVersion.
func (r *handshakeResult) isModern() bool { return r.version > lastLegacyVersion }

// handshake adapts a connection to mcp.Transport and mcp.Connection, so that the SDK negotiates the protocol version.
type handshake struct {
	connection *connection
	strategy   connectStrategy

	responses    chan jsonrpc.Message
	closed       chan struct{}
	closeOnce    sync.Once
	probeIgnored bool
	authErr      error           // from the probe; reported instead of err, since a modern server then rejects initialize
	result       handshakeResult // from the last request that succeeded
	err          error           // from the last request
}

// negotiate performs the handshake and stores its result in the connection.
func (h *handshake) negotiate(ctx context.Context) error {
	h.responses = make(chan jsonrpc.Message, 1)
	h.closed = make(chan struct{})
	s := h.connection.server
	client := mcp.NewClient(&mcp.Implementation{Name: "codemode", Version: s.pool.options.Version}, &mcp.ClientOptions{Capabilities: s.buildCapabilities()})
	var options mcp.ClientSessionOptions
	if h.strategy == skipProbe || h.strategy == legacySSE {
		options.ProtocolVersion = lastLegacyVersion
	}
	session, err := client.Connect(ctx, h, &options)
	if err != nil {
		return cmp.Or(context.Cause(ctx), h.authErr, h.err, err)
	}
	s.mu.Lock()
	h.connection.handshakeResult = h.result
	s.mu.Unlock()
	return session.Close()
}

// buildCapabilities declares all that any client may support, since the clients of a connection are not yet known.
//
//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
func (s *server) buildCapabilities() *mcp.ClientCapabilities {
	capabilities := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
		Sampling:    &mcp.SamplingCapabilities{},
	}
	if s.offersRoots {
		capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: true}
	}
	capabilities.AddExtension(tasksExtension, nil)
	return capabilities
}

func (h *handshake) Connect(context.Context) (mcp.Connection, error) { return h, nil }

func (h *handshake) SessionID() string { return "" }

func (h *handshake) Close() error {
	h.closeOnce.Do(func() { close(h.closed) })
	return nil
}

func (h *handshake) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-h.responses:
		return message, nil
	case <-h.closed:
		return nil, io.EOF
	}
}

func (h *handshake) Write(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
	case request.IsCall():
		var result []byte
		result, h.err = h.forwardRequest(ctx, request)
		select {
		case h.responses <- &jsonrpc.Response{ID: request.ID, Result: result, Error: h.err}:
		case <-h.closed:
		}
	case request.Method == "notifications/initialized":
		c := h.connection
		c.server.mu.Lock()
		c.handshakeResult = h.result
		c.sendOneWay(request.Method, `"method":%q`, request.Method)
		c.server.dispatchAndUnlock()
	}
	return nil
}

// forwardRequest sends a request of the SDK and records the result. It returns only the version fields, since one
// malformed field would fail the SDK's decoding.
func (h *handshake) forwardRequest(ctx context.Context, request *jsonrpc.Request) ([]byte, error) {
	probe := request.Method == methodDiscover
	meta := rawjson.Get(request.Params, "_meta")
	out := transport.Outgoing{Method: request.Method}
	var negotiated handshakeResult
	if probe {
		negotiated.version = rawjson.Text(rawjson.Get(meta, mcp.MetaKeyProtocolVersion))
		negotiated.meta = fmt.Appendf(nil, "%s,", meta[1:len(meta)-1])
		out.Header = http.Header{transport.VersionHeader: {negotiated.version}, methodHeader: {methodDiscover}}
	}
	if timeout := h.getResponseTimeout(probe); timeout > 0 {
		var stop func()
		ctx, stop = h.withResponseTimeout(ctx, timeout)
		defer stop()
	}
	result, err := h.connection.roundTrip(ctx, out, request.Params)
	if err != nil {
		h.probeIgnored = h.probeIgnored || errors.Is(err, errNoResponse)
		if isAuthError(err) {
			h.authErr = err
		}
		return nil, err
	}
	negotiated.capabilities = rawjson.Get(result, "capabilities")
	negotiated.instructions = rawjson.Text(rawjson.Get(result, "instructions"))
	if !probe {
		negotiated.version = rawjson.Text(rawjson.Get(result, "protocolVersion"))
	}
	h.result = negotiated
	if !probe {
		return fmt.Appendf(nil, `{"protocolVersion":%s}`, rawjson.AppendQuoted(nil, negotiated.version)), nil
	}
	return fmt.Appendf(nil, `{"supportedVersions":%s}`, cmp.Or(string(rawjson.Get(result, "supportedVersions")), "[]")), nil
}

// getResponseTimeout returns how long to wait for a response before trying another strategy, or 0 to wait for the
// whole startup timeout.
func (h *handshake) getResponseTimeout(probe bool) time.Duration {
	s := h.connection.server
	switch {
	case h.strategy != probeWithTimeout:
		return 0
	case probe && s.Command != "":
		return min(probeResponseTimeout, s.StartupTimeout/8)
	case probe, h.probeIgnored && s.Command != "":
		return min(initializeResponseTimeout, s.StartupTimeout/4)
	}
	return 0
}

// withResponseTimeout returns a context that is cancelled with errNoResponse after timeout. The timer starts when the
// server has read the request, so process startup and npx downloads do not count.
func (h *handshake) withResponseTimeout(parent context.Context, timeout time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	child, starting := h.connection.transport.(*transport.Stdio)
	starting = starting && !h.probeIgnored // A server that hung on the probe may never read the next request.
	h.connection.server.pool.tasks.Go(func() {
		for starting && sleep.For(ctx, timeout/4) {
			starting = !child.HasReadInput()
		}
		if sleep.For(ctx, timeout) {
			cancel(errNoResponse)
		}
	})
	return ctx, func() { cancel(nil) }
}
