package replay

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/run"
)

var errUnread = errors.New("the recorded script never read that value")

func isSessionOp(op run.Op) bool { return strings.HasPrefix(string(op), "session.") }

// A sessionStore is the in-memory session of a replay.
type sessionStore struct {
	values session.Values // nil for a value that the recording lacks
	last   []byte
}

func newSessionStore(s sessionSnapshot) *sessionStore {
	values := session.Values{}
	for _, key := range s.Unread {
		values[key] = nil
	}
	for key, value := range s.Values {
		values[key] = value
	}
	return &sessionStore{values, s.Last}
}

func (s *sessionStore) applyLookup(op run.Op, input []byte) ([]byte, error) {
	key, value := session.KeyAndValue(input)
	switch old, had := s.values[key]; {
	case op == run.OpSessionGet && had && old == nil:
		return nil, errUnread
	case op != run.OpSessionLast:
		return s.values.Apply(op, key, value), nil
	case s.last != nil:
		return s.last, nil
	}
	return []byte("null"), nil
}

// inferInitialSession returns the session state at the start of the run, and whether that state reproduces
// every recorded response. It does not if a write was rejected or another run modified the session.
func inferInitialSession(lookups []lookup) (s sessionSnapshot, explained bool) {
	known := map[string]bool{} // keys whose initial state is already determined
	unread := map[string]bool{}
	for _, l := range lookups {
		key, _ := session.KeyAndValue(l.Input)
		switch l.Op {
		case run.OpSessionGet:
			if value := slices.Collect(rawjson.Elements(l.Answer)); len(value) > 0 && !known[key] {
				if s.Values == nil {
					s.Values = map[string]jsontext.Value{}
				}
				s.Values[key] = value[0]
				delete(unread, key)
			}
			known[key] = true
		case run.OpSessionSet, run.OpSessionDelete:
			if string(l.Answer) == "true" && !known[key] {
				unread[key] = true
			}
			known[key] = true
		case run.OpSessionKeys:
			for listed := range rawjson.Elements(l.Answer) {
				if key := rawjson.Text(listed); !known[key] {
					unread[key] = true
				}
			}
		case run.OpSessionLast:
			if s.Last == nil && string(l.Answer) != "null" {
				s.Last = l.Answer
			}
		}
	}
	s.Unread = slices.Sorted(maps.Keys(unread))
	model := newSessionStore(s)
	return s, !slices.ContainsFunc(lookups, func(l lookup) bool {
		if !isSessionOp(l.Op) {
			return false
		}
		answer, _ := model.applyLookup(l.Op, l.Input)
		return !bytes.Equal(answer, l.Answer)
	})
}
