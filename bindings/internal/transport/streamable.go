package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/codemode/codemode/bindings/internal/sleep"
)

// VersionHeader names the protocol version of a request.
const VersionHeader = "Mcp-Protocol-Version"

const (
	sessionHeader = "Mcp-Session-Id"

	listenStreamTimeout = 100 * time.Millisecond // how long calls wait for the GET stream, which may carry their elicitations
	resumeDelay         = 250 * time.Millisecond // delay before reopening a stream, unless the server sends a retry field
	maxEmptyResumes     = 20                     // consecutive resumptions without a new event before a request fails
	shutdownTimeout     = time.Second            // for draining a stream after its response, and for deleting the session
)

var errClosedBeforeResponse = errors.New("it closed the connection before it responded")

// Streamable is a connection over Streamable HTTP, for legacy and modern protocol versions.
type Streamable struct {
	*endpoint
	session atomic.Pointer[string]
	version atomic.Pointer[string] // of a session
	trial   sessionTrial
}

// NewStreamable returns a connection, which dials when it first sends.
func NewStreamable(remote Remote, receiver Receiver) *Streamable {
	return &Streamable{endpoint: newEndpoint(remote, receiver)}
}

// Send implements Conn.
func (s *Streamable) Send(message Outgoing) error { return s.postInBackground(message, s.postMessage) }

// Close implements Conn.
func (s *Streamable) Close() {
	s.stopRequests()
	if s.session.Load() != nil {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if response, err := s.sendRequest(ctx, http.MethodDelete, s.URL, s.buildHeader(nil), nil); err == nil {
			response.Body.Close()
		}
	}
	s.client.CloseIdleConnections()
}

// buildHeader returns the session and version headers, overridden by extra.
func (s *Streamable) buildHeader(extra http.Header) http.Header {
	header := http.Header{}
	if session := s.session.Load(); session != nil {
		header.Set(sessionHeader, *session)
	}
	if version := s.version.Load(); version != nil {
		header.Set(VersionHeader, *version)
	}
	maps.Copy(header, extra)
	return header
}

func (s *Streamable) postBody(ctx context.Context, extra http.Header, body []byte) (*http.Response, error) {
	header := s.buildHeader(extra)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	return s.sendRequest(ctx, http.MethodPost, s.URL, header, body)
}

// postMessage posts message, and delivers the response if it is a request.
func (s *Streamable) postMessage(ctx context.Context, message Outgoing) error {
	response, err := s.postBody(ctx, message.Header, message.Body)
	if err != nil {
		if message.ID == 0 {
			return err
		}
		return s.detectSessionExpiry(ctx, err, message.ID)
	}
	defer response.Body.Close()
	if message.Method == "initialize" {
		s.storeSession(response, message.Body)
	}
	switch {
	case message.Method == "notifications/initialized":
		s.version.Store(new(message.Header.Get(VersionHeader)))
		opened := make(chan struct{}, 1)
		s.tasks.Go(func() { s.listenForServerMessages(opened) })
		select {
		case <-opened:
		case <-time.After(listenStreamTimeout):
		}
	case message.ID == 0, response.StatusCode == http.StatusAccepted && s.version.Load() != nil:
		// Some servers respond on the GET stream.
	case getMediaType(response) == eventStream:
		return s.readResponseStream(ctx, response, message.ID)
	default:
		return s.readJSONResponse(ctx, response, message.ID)
	}
	return nil
}

// readJSONResponse delivers a response body that is not an event stream.
func (s *Streamable) readJSONResponse(ctx context.Context, response *http.Response, id int64) error {
	limit := int64(s.MaxSize + maxEnvelopeSize)
	if response.ContentLength > limit {
		return ErrTooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	n, err := body.ReadFrom(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return errClosedBeforeResponse
	}
	if n > limit {
		return ErrTooLarge
	}
	isExpired := s.confirmSessionError(ctx, body.Bytes(), id)
	if isExpired {
		return unsentError{ErrSessionExpired}
	}
	watcher := &responseWatcher{Receiver: s.receiver, id: id}
	deliverMessages(watcher, body.Bytes(), false, id)
	if !watcher.seen {
		return fmt.Errorf("its response (HTTP %d, %s) is not an MCP message", response.StatusCode, cmp.Or(getMediaType(response), "no content type"))
	}
	return nil
}

// responseWatcher is a Receiver that records whether request id has received its response.
type responseWatcher struct {
	Receiver
	id   int64
	seen bool
}

func (w *responseWatcher) Receive(m Message) bool {
	if m.Method == nil && m.Error != nil && ParseID(m.ID) == 0 {
		m.ID = fmt.Append(nil, w.id) // An error without an id can only belong to this request.
	}
	w.seen = w.seen || m.Method == nil && ParseID(m.ID) == w.id
	return w.Receiver.Receive(m)
}

func (w *responseWatcher) FailRequest(id int64, err error, sent bool) {
	w.seen = w.seen || id == w.id
	w.Receiver.FailRequest(id, err, sent)
}

// readResponseStream reads the event stream of request id until its response. If the stream ends early it is resumed;
// the request is never posted again.
func (s *Streamable) readResponseStream(ctx context.Context, response *http.Response, id int64) error {
	watcher := &responseWatcher{Receiver: s.receiver, id: id}
	events := eventReader{retry: resumeDelay}
	for emptyResumes := 0; emptyResumes < maxEmptyResumes; emptyResumes++ {
		before := events.lastID
		err := s.relayEvents(&events, response, watcher)
		if watcher.seen {
			return nil
		}
		if events.lastID != before {
			emptyResumes = 0
		}
		// A stream that broke is tried at once, so that a crash is noticed at once.
		if events.lastID == "" || (errors.Is(err, io.EOF) || emptyResumes > 0) && !sleep.For(ctx, events.retry) {
			break
		}
		response, err = s.openStream(ctx, events.lastID)
		if err != nil { //nolint:bodyclose // relay closes it
			break
		}
	}
	if response != nil {
		response.Body.Close()
	}
	return errClosedBeforeResponse
}

// relayEvents delivers the events of response, and closes its body.
func (s *Streamable) relayEvents(events *eventReader, response *http.Response, receiver *responseWatcher) error {
	defer response.Body.Close()
	events.setSource(response.Body, s.MaxSize)
	for !receiver.seen {
		e, err := events.readEvent()
		if err != nil {
			return err
		}
		e.deliver(receiver, receiver.id)
	}
	// The connection is reused only if the body is read to its end.
	defer time.AfterFunc(shutdownTimeout, func() { s.Abandon(receiver.id) }).Stop()
	_, err := io.Copy(io.Discard, response.Body)
	return err
}

func (s *Streamable) openStream(ctx context.Context, lastID string) (*http.Response, error) {
	header := s.buildHeader(http.Header{"Accept": {eventStream}})
	if lastID != "" {
		header.Set("Last-Event-Id", lastID)
	}
	return s.getStream(ctx, header)
}

// listenForServerMessages keeps the session's GET stream open for as long as the server offers one. It signals opened
// after each attempt.
func (s *Streamable) listenForServerMessages(opened chan<- struct{}) {
	events := eventReader{retry: resumeDelay}
	for delay := time.Duration(0); sleep.For(s.ctx, delay); delay = min(max(2*delay, events.retry, resumeDelay), time.Minute) {
		response, err := s.openStream(s.ctx, events.lastID)
		select {
		case opened <- struct{}{}:
		default:
		}
		if status, ok := errors.AsType[*StatusError](err); ok && !isRetryableStatus(status.Code) || errors.Is(err, errNoStream) {
			return
		}
		if err != nil {
			continue
		}
		startTime := time.Now()
		events.setSource(response.Body, s.MaxSize)
		for e, err := events.readEvent(); err == nil; e, err = events.readEvent() {
			e.deliver(s.receiver, 0)
		}
		response.Body.Close()
		if time.Since(startTime) > delay {
			delay = 0
		}
	}
}

// isRetryableStatus reports whether a request that got this HTTP status may succeed later.
func isRetryableStatus(code int) bool {
	return code >= 500 || code == http.StatusConflict || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests
}
