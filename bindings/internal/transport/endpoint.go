package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings/internal/origin"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
)

const (
	maxErrorBody        = 64 << 10
	maxRedirects        = 5
	notificationTimeout = 10 * time.Second // for posting a message that has no response
	// maxIdleConnections exceeds the default limits.callsPerServer, so that a later burst of calls reuses connections.
	maxIdleConnections = 256
)

// A Remote describes how to reach a server over HTTP.
type Remote struct {
	URL     string
	Header  http.Header
	Tokens  TokenSource // may be nil
	MaxSize int         // of a result
}

// A TokenSource supplies bearer tokens.
type TokenSource interface {
	// Token returns the token to send, or "" if there is none.
	Token(context.Context) (string, error)
	// Renew returns a replacement for a token that got HTTP 401, or "" if there is none.
	Renew(ctx context.Context, rejected string) (string, error)
	// SetHeaders adds the credentials that token stands for to the headers of a request.
	SetHeaders(header http.Header, token string)
	// Explain returns an error that asks the user to log in, or nil if a login would not help.
	Explain(*http.Response) error
}

// A StatusError is an HTTP response with a status other than 2xx.
type StatusError struct {
	Code   int
	Header http.Header
	Body   []byte

	RetryAfter time.Duration // set by the receiver, from Header or its own backoff
}

// IsAmbiguous reports whether the server may have executed the request. A proxy may send 408 or 5xx after it did.
func (e *StatusError) IsAmbiguous() bool {
	return e.Code >= http.StatusInternalServerError || e.Code == http.StatusRequestTimeout
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it returned HTTP %d %s", e.Code, http.StatusText(e.Code)))
}

// An unsentError is a failure before the server could have acted.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// An explainedError is the error of a TokenSource about a response. It does not wrap status, which it replaces.
type explainedError struct {
	error
	status *StatusError
}

func (e explainedError) Unwrap() error { return e.error }

// mayHaveExecuted reports whether the server may have executed a request that failed with err.
func mayHaveExecuted(err error) bool {
	status, rejected := errors.AsType[*StatusError](err)
	return !errors.As(err, new(unsentError)) && (!rejected || status.Code != http.StatusUnauthorized && !ratelimit.IsRefusal(status.Code, status.Header))
}

// An endpoint makes the HTTP requests of one connection, each on a goroutine of its own.
type endpoint struct {
	Remote
	receiver Receiver
	client   *http.Client
	ctx      context.Context
	cancel   context.CancelFunc
	tasks    sync.WaitGroup

	// notificationCtx outlives ctx by up to shutdownTimeout, so that a cancellation sent just before Close arrives.
	notificationCtx     context.Context
	cancelNotifications context.CancelFunc

	mu       sync.Mutex
	requests map[int64]context.CancelFunc
	ready    chan struct{} // closed when notifications/initialized has been posted; nil until it is sent
}

// NewHTTPTransport returns a connection pool for one server.
func NewHTTPTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    15 * time.Second,
		MaxIdleConnsPerHost:    maxIdleConnections,
		IdleConnTimeout:        90 * time.Second,
	}
}

func newEndpoint(remote Remote, receiver Receiver) *endpoint {
	e := &endpoint{Remote: remote, receiver: receiver, requests: map[int64]context.CancelFunc{}}
	cookies, _ := cookiejar.New(nil) // never fails; a load balancer keeps a connection on one replica by a cookie
	e.client = &http.Client{Transport: NewHTTPTransport(), Jar: cookies, CheckRedirect: checkRedirect}
	e.notificationCtx, e.cancelNotifications = context.WithCancel(context.Background())
	e.ctx, e.cancel = context.WithCancel(e.notificationCtx)
	return e
}

// checkRedirect keeps headers, tokens and tool inputs at the origin that they were meant for.
func checkRedirect(next *http.Request, via []*http.Request) error {
	var problem string
	switch {
	case !origin.Same(next.URL, via[0].URL):
		problem = "which is another origin"
	case next.Method != via[0].Method:
		problem = "which changes the HTTP method"
	case len(via) > maxRedirects:
		problem = "which exceeds the redirect limit"
	default:
		return nil
	}
	return fmt.Errorf("it redirects to %s://%s%s, %s; configure the correct URL", next.URL.Scheme, next.URL.Host, next.URL.EscapedPath(), problem)
}

// postInBackground posts message on a new goroutine. Messages after notifications/initialized wait for it, since
// separate HTTP requests are unordered.
func (e *endpoint) postInBackground(message Outgoing, post func(context.Context, Outgoing) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return net.ErrClosed
	}
	message.Body = bytes.Clone(message.Body)
	after := e.ready
	done := func() {}
	if message.Method == "notifications/initialized" {
		ready := make(chan struct{})
		e.ready = ready
		done = func() { close(ready) }
	}
	var (
		ctx    context.Context
		cancel context.CancelFunc
	)
	if message.ID != 0 {
		ctx, cancel = context.WithCancel(e.ctx)
		e.requests[message.ID] = cancel
	} else {
		ctx, cancel = context.WithTimeout(e.notificationCtx, notificationTimeout)
	}
	e.tasks.Go(func() {
		defer done()
		defer cancel()
		if after != nil {
			<-after
		}
		if message.ID == 0 {
			postOneWay(ctx, message, post)
			return
		}
		if err := post(ctx, message); err != nil && ctx.Err() == nil {
			e.receiver.FailRequest(message.ID, err, mayHaveExecuted(err))
		}
		e.Abandon(message.ID)
	})
	return nil
}

// postOneWay posts a notification or a response, again if a rate limit refuses it. No caller waits for its failure.
func postOneWay(ctx context.Context, message Outgoing, post func(context.Context, Outgoing) error) {
	var pacer ratelimit.Pacer
	var ticket ratelimit.Ticket
	for resend := true; resend; {
		if err := pacer.Wait(ctx, &ticket); err != nil {
			return
		}
		status := findStatus(post(ctx, message))
		resend = status != nil && pacer.ReportStatus(ctx, &ticket, status.Code, status.Header)
	}
}

// Flush implements Conn.
func (e *endpoint) Flush() {}

// Abandon implements Conn.
func (e *endpoint) Abandon(id int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if cancel := e.requests[id]; cancel != nil {
		cancel()
		delete(e.requests, id)
	}
}

// stopRequests cancels all requests, gives notifications shutdownTimeout to finish, and waits for the goroutines.
func (e *endpoint) stopRequests() {
	e.mu.Lock()
	e.cancel()
	e.mu.Unlock()
	defer e.cancelNotifications()
	defer time.AfterFunc(shutdownTimeout, e.cancelNotifications).Stop()
	e.tasks.Wait()
}

// sendRequest sends an HTTP request, and retries it once if the token was rejected and can be renewed. A status other
// than 2xx is returned as an error.
func (e *endpoint) sendRequest(ctx context.Context, method, targetURL string, header http.Header, body []byte) (*http.Response, error) {
	var token string
	var err error
	if e.Tokens != nil {
		token, err = e.Tokens.Token(ctx)
	}
	for renewed := false; err == nil; renewed = true {
		var response *http.Response
		response, err = e.roundTrip(ctx, method, targetURL, header, body, token)
		if err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
		response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized && token != "" && !renewed {
			token, err = e.Tokens.Renew(ctx, token)
			if token != "" || err != nil {
				continue
			}
		}
		if e.Tokens != nil {
			err = e.Tokens.Explain(response)
		}
		status := &StatusError{Code: response.StatusCode, Header: response.Header, Body: text}
		if err == nil {
			return nil, status
		}
		err = explainedError{err, status}
	}
	return nil, unsentError{err}
}

func (e *endpoint) roundTrip(ctx context.Context, method, targetURL string, header http.Header, body []byte, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, targetURL, bytes.NewReader(body))
	if err != nil {
		return nil, unsentError{errors.New("its URL is not valid")}
	}
	maps.Copy(request.Header, e.Header)
	maps.Copy(request.Header, header)
	request.Host = e.Header.Get("Host")
	if token != "" {
		e.Tokens.SetHeaders(request.Header, token)
	}
	response, err := e.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL, which may hold a key
	}
	if err != nil && isConnectError(err) {
		return nil, unsentError{fmt.Errorf("%w: %w", ErrUnreachable, err)}
	}
	if errors.Is(err, io.EOF) {
		err = errClosedBeforeResponse
	}
	return response, err
}

var errNoTunnel = errors.New("the proxy refused to connect")

// checkTunnel turns a proxy's failed CONNECT into errNoTunnel.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%w (HTTP %d)", errNoTunnel, response.StatusCode)
	}
	return nil
}

// isConnectError reports whether a request failed before a connection was established.
func isConnectError(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Op == "proxyconnect") || errors.Is(err, errNoTunnel) ||
		errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) ||
		err.Error() == "net/http: TLS handshake timeout" // its type is not exported
}

func getMediaType(response *http.Response) string {
	name, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return name
}

var errNoStream = errors.New("it does not respond with an event stream")

func (e *endpoint) getStream(ctx context.Context, header http.Header) (*http.Response, error) {
	response, err := e.sendRequest(ctx, http.MethodGet, e.URL, header, nil)
	if err == nil && getMediaType(response) != eventStream {
		response.Body.Close()
		return nil, errNoStream
	}
	return response, err
}
