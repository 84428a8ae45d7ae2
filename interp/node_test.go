package interp_test

import (
	"errors"
	"testing"
	"time"

	"github.com/codemode/codemode/internal/testutil/cases"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func TestScriptResultsMatchNode(t *testing.T) {
	testCases, err := cases.Load("../testdata/node/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	local := time.Local
	time.Local = time.UTC
	t.Cleanup(func() { time.Local = local })
	defaults := limits.Default()
	for _, c := range testCases {
		t.Run(c.Name, func(t *testing.T) {
			step := c.Steps[0]
			outcome := interp.New().Run(interp.Job{Code: step.Script, Limits: &defaults}, &virtualTimeWorld{})
			if outcome.Failure != nil {
				t.Fatalf("%+v", *outcome.Failure)
			}
			// Compare the JSON text, so that key order is checked.
			if got, expected := string(outcome.Value), step.Checks[0][1]; got != expected {
				t.Errorf("\n     got %s\nexpected %s", got, expected)
			}
		})
	}
}

// A virtualTimeWorld echoes each call's input, and advances its clock to the timer when no call is pending.
type virtualTimeWorld struct {
	pending []interp.Event
	elapsed time.Duration
}

func (w *virtualTimeWorld) Start(call run.Call, _ func() int) error {
	w.pending = append(w.pending, interp.Event{Call: call.ID, Reply: run.Reply{Data: append([]byte(nil), call.Input...)}})
	return nil
}

func (w *virtualTimeWorld) Next(timer *interp.Timer) (event interp.Event, _ error) {
	if len(w.pending) > 0 {
		event = w.pending[0]
		w.pending = w.pending[1:]
	} else {
		w.elapsed = max(w.elapsed, timer.Due)
	}
	return event, nil
}

func (w *virtualTimeWorld) Lookup(request run.LookupRequest) ([]byte, error) {
	if request.Op != run.OpHas {
		return nil, errors.New("virtualTimeWorld supports only OpHas")
	}
	return []byte("true"), nil
}

func (w *virtualTimeWorld) Now() time.Time         { return time.Unix(1_700_000_000, 0).Add(w.elapsed) }
func (w *virtualTimeWorld) Elapsed() time.Duration { return w.elapsed }
