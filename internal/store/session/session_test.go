package session

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func newStore(t *testing.T, l limits.Limits) (*Store, func(caller, id string, op run.Op, input string) string) {
	l = l.OrDefault()
	store := NewStore(&l)
	t.Cleanup(store.Close)
	return store, func(caller, id string, op run.Op, input string) string {
		s, release := store.Acquire(&run.Request{Caller: caller, Session: id})
		defer release()
		answer, err := s.Lookup(run.LookupRequest{Op: op, Input: []byte(input)})
		if err != nil {
			return err.Error()
		}
		return string(answer)
	}
}

func TestValuesAreBoundedInSize(t *testing.T) {
	_, lookup := newStore(t, limits.Limits{SessionState: 1000})
	large := `"` + strings.Repeat("x", 600) + `"`
	lookup("", "s", run.OpSessionSet, `["a",`+large+`]`)
	if got := lookup("", "s", run.OpSessionSet, `["a",`+large+`]`); got != "null" {
		t.Errorf("replacing a value gave %s", got)
	}
	if got := lookup("", "s", run.OpSessionSet, `["b",`+large+`]`); !strings.Contains(got, "limits.sessionState") {
		t.Errorf("a second value gave %s", got)
	}
	if got := lookup("", "s", run.OpSessionKeys, `[]`); got != `["a"]` {
		t.Errorf("keys %s", got)
	}
}

func TestSessionsExpireAndOneCallerCannotEvictAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, lookup := newStore(t, limits.Limits{Sessions: 3, SessionIdle: time.Hour})
		lookup("quiet", "s", run.OpSessionSet, `["k",1]`)
		lookup("busy", "s", run.OpSessionSet, `["k",2]`)
		for i := range 10 {
			lookup("busy", fmt.Sprint(i), run.OpSessionKeys, `[]`)
		}
		time.Sleep(59 * time.Minute)
		if got := lookup("quiet", "s", run.OpSessionGet, `["k"]`) + lookup("busy", "s", run.OpSessionGet, `["k"]`); got != "[1][]" {
			t.Errorf("got %s", got)
		}
		time.Sleep(2 * time.Hour)
		synctest.Wait()
		store.mu.Lock()
		defer store.mu.Unlock()
		if len(store.callers) != 0 {
			t.Errorf("%d callers are left", len(store.callers))
		}
	})
}

func TestLastRunsOfManySessionsDoNotAddUp(t *testing.T) {
	store, lookup := newStore(t, limits.Limits{SessionState: 1000})
	for i := range 100 {
		s, release := store.Acquire(&run.Request{Session: fmt.Sprint(i)})
		s.SetLastRun(&run.Record{Outcome: run.Outcome{Value: []byte(strings.Repeat("1", 500))}}, LastRunUsage{})
		release()
	}
	if oldest, newest := lookup("", "0", run.OpSessionLast, `[]`), lookup("", "99", run.OpSessionLast, `[]`); oldest != "null" || !strings.Contains(newest, "111") {
		t.Errorf("the oldest has %s and the newest %s", oldest, newest)
	}
}
