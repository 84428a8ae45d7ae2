package session

import (
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A lastRun is the part of a run that session.last shows.
type lastRun struct {
	outcome    run.Outcome
	calls      []*run.Call
	size       limits.Size // 0 if there is no last run
	referenced bool        // the run's result told the model that its data is here
}

// marshal returns the JSON value of session.last.
func (l *lastRun) marshal() []byte {
	if l.size == 0 {
		return []byte("null")
	}
	out := append(make([]byte, 0, l.size+64), `{"value":`...)
	out = append(out, l.outcome.JSON()...)
	if l.outcome.Failure != nil {
		out = rawjson.AppendQuoted(append(out, `,"error":`...), l.outcome.Failure.Message)
	}
	out = append(out, `,"calls":[`...)
	for i, call := range l.calls {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendCall(out, call)
	}
	return append(out, "]}"...)
}

func appendCall(out []byte, call *run.Call) []byte {
	out = rawjson.AppendQuoted(append(out, `{"tool":`...), call.Name())
	out = append(out, `,"input":`...)
	out = append(out, call.Input...)
	if call.Reply.Kind == run.ReplyError {
		out = rawjson.AppendQuoted(append(out, `,"error":`...), call.Reply.Data)
	} else {
		out = append(out, `,"result":`...)
		out = append(out, rawjson.QuoteIfInvalid(call.Reply.JSON())...)
	}
	if call.Text != nil {
		out = append(out, `,"text":`...)
		out = append(out, rawjson.QuoteIfInvalid(call.Text)...)
	}
	return append(out, '}')
}

// Retained says which parts of a run session.last holds.
type Retained struct{ Value, Calls bool }

// LastRunUsage says how a run relates to session.last.
type LastRunUsage struct {
	ReadByScript       bool // the script read session.last
	ReferencedByResult bool // the result will tell the model to read session.last
}

// SetLastRun makes record the value of session.last, as far as it fits in limits.sessionState.
//
// Data that a result referred to survives runs that call no tool and either read it or fail,
// so that a model can page through it, or make a mistake in its next script, without losing it.
func (s *Session) SetLastRun(record *run.Record, usage LastRunUsage) Retained {
	s.mu.Lock()
	defer s.mu.Unlock()
	keepsPrevious := s.last.referenced && len(record.Calls) == 0 && (record.Failed() || usage.ReadByScript)
	if s.oneOff || keepsPrevious {
		return Retained{}
	}
	limit := s.limits.SessionState
	s.last = lastRun{outcome: run.Outcome{Value: []byte("null"), Failure: record.Outcome.Failure}, size: entryOverhead}
	var retained Retained
	if valueSize := limits.Size(len(record.Outcome.Value)); valueSize <= limit {
		s.last.outcome.Value = record.Outcome.Value
		s.last.outcome.IsText = record.Outcome.IsText
		s.last.size += valueSize
		retained.Value = !record.Failed()
	}
	totalSize := s.last.size
	hasAllData := true
	for _, call := range record.Calls {
		totalSize += limits.Size(len(call.Input) + call.Size + 4*entryOverhead)
		hasAllData = hasAllData && call.Input != nil && call.Reply.Data != nil
	}
	if hasAllData && totalSize <= limit {
		s.last.calls = record.Calls
		s.last.size = totalSize
		retained.Calls = len(record.Calls) > 0
	}
	s.last.referenced = usage.ReferencedByResult && retained != Retained{}
	return retained
}

func (s *Session) getLastRunSize() limits.Size {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.size
}

func (s *Session) clearLastRun() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = lastRun{}
}
