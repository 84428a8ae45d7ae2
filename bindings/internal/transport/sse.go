package transport

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/codemode/codemode/bindings/internal/origin"
)

// ErrCrossOriginEndpoint means that the endpoint event names another origin, which must not get headers or tokens.
var ErrCrossOriginEndpoint = errors.New("its event stream names a message endpoint at another origin")

// sseConn is a connection over the legacy SSE transport: one event stream, whose endpoint event gives the URL for
// posting messages.
type sseConn struct {
	*endpoint
	messageURL string
}

// DialSSE opens a connection over the older transport.
func DialSSE(ctx context.Context, remote Remote, receiver Receiver) (Conn, error) {
	s := &sseConn{endpoint: newEndpoint(remote, receiver)}
	stopWatching := context.AfterFunc(ctx, s.cancel)
	defer stopWatching()
	response, err := s.getStream(s.ctx, http.Header{"Accept": {eventStream}})
	if err != nil {
		s.Close()
		return nil, err
	}
	var events eventReader
	events.setSource(response.Body, s.MaxSize)
	s.messageURL, err = readMessageURL(&events, response.Request)
	if err != nil {
		response.Body.Close()
		s.Close()
		return nil, err
	}
	s.tasks.Go(func() {
		defer response.Body.Close()
		for e, err := events.readEvent(); err == nil; e, err = events.readEvent() {
			e.deliver(receiver, 0)
		}
		receiver.ReportDisconnect(errors.New("it closed its event stream"))
	})
	return s, nil
}

// readMessageURL reads up to the endpoint event, and resolves its URL against stream.
func readMessageURL(events *eventReader, stream *http.Request) (string, error) {
	e, err := events.readEvent()
	for err == nil && e.name != "endpoint" {
		e, err = events.readEvent()
	}
	if err != nil {
		return "", errors.New("its event stream has no endpoint event")
	}
	targetURL, err := stream.URL.Parse(string(e.Data))
	if err != nil || !origin.Same(targetURL, stream.URL) {
		return "", ErrCrossOriginEndpoint
	}
	return targetURL.String(), nil
}

// Send implements Conn.
func (s *sseConn) Send(message Outgoing) error { return s.postInBackground(message, s.postMessage) }

func (s *sseConn) postMessage(ctx context.Context, message Outgoing) error {
	response, err := s.sendRequest(ctx, http.MethodPost, s.messageURL, http.Header{"Content-Type": {"application/json"}}, message.Body)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusNotFound {
		return unsentError{ErrSessionExpired}
	}
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody) // so that the connection is used again
	return response.Body.Close()
}

// Close implements Conn.
func (s *sseConn) Close() {
	s.stopRequests()
	s.client.CloseIdleConnections()
}
