package httpapi

import (
	"fmt"
	"math"
	"time"

	"github.com/codemode/codemode/internal/server/httpbody"
)

// eventBatchDelay lets events accumulate, so that a busy run wakes a stream once for many calls.
const eventBatchDelay = 10 * time.Millisecond

func (a *API) streamEvents(r request) (any, error) {
	if lastEventID := r.Header.Get("Last-Event-ID"); lastEventID != "" {
		r.query.Set("after", lastEventID)
	}
	afterSeq, err := r.parseIntParam("after", r.history.LastSeq(), 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	ctx, cancel := a.WithShutdown(r.Context())
	defer cancel()
	cursor := r.history.NewEventCursor(afterSeq, r.query.Get("session"))
	httpbody.SetEventStreamHeaders(r.writer)
	keepAliveTimer := time.NewTimer(0) // The first keep-alive flushes the headers.
	defer keepAliveTimer.Stop()
	for ctx.Err() == nil {
		events, more := cursor.ReadBatch()
		if a.hasLostAccess(r) {
			break
		}
		var encoded []byte
		for _, event := range events {
			encoded = fmt.Appendf(encoded, "id: %d\ndata: %s\n\n", event.Seq, encodeJSON(event))
		}
		if encoded == nil {
			select {
			case <-more:
				time.Sleep(eventBatchDelay)
				continue
			case <-ctx.Done():
			case <-keepAliveTimer.C:
			}
			encoded = []byte(httpbody.KeepAliveComment)
		}
		if err := httpbody.WriteEvents(r.writer, encoded); err != nil {
			break
		}
		keepAliveTimer.Reset(httpbody.KeepAliveInterval)
	}
	return nil, nil //nolint:nilerr // A write error means that the client has disconnected.
}

// An activity tells a client that polls whether it must read the runs or the questions again.
type activity struct {
	Seq         int64    `json:"seq"`
	QuestionIDs []string `json:"questions"`
	Caller      string   `json:"caller"`
	IsOperator  bool     `json:"operator,omitzero"`
}

func getActivity(r request) (any, error) {
	current := activity{Seq: r.lister.LastSeq(), Caller: r.caller, IsOperator: r.isOperator}
	for _, question := range r.listAnswerableQuestions("") {
		current.QuestionIDs = append(current.QuestionIDs, question.ID)
	}
	return current, nil
}
