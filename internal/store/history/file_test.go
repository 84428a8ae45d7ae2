package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// format1Directory holds the files that a released version wrote in format 1. They must never be regenerated.
const format1Directory = "testdata/format-1"

func TestOpenLoadsFormat1(t *testing.T) {
	directory := t.TempDir()
	if err := os.CopyFS(directory, os.DirFS(format1Directory)); err != nil {
		t.Fatal(err)
	}
	s, log := openStore(t, directory)
	if log.Len() > 0 {
		t.Errorf("unexpected log output:\n%s", log)
	}
	for _, test := range []struct {
		caller, id, status string
		calls              []string
		fragment           string // of the run's JSON representation
	}{
		{"alice", "run_devz6yqry3xf7yq2", statusSucceeded, []string{"fx.tickets succeeded"}, `"result":{"items":[{"id":1,"title":"crash fails after slow"`},
		{"alice", "run_vjzfdrv2hqoggql6", statusFailed, []string{"fx.echo succeeded"}, `of undefined or null","line":1,"column":31}`},
		{"alice", "run_ft4yduzas7ljyg26", statusFailed, []string{"fx.counter succeeded", "fx.sleep cancelled"}, crashMessage},
		{"bob", "run_4u4k7tdso5cibwau", statusSucceeded, nil, `"value":[2,"ab555c8f-8f59-490f-bf83-a72f22ad8cea"]`},
	} {
		view, err := s.ForCaller(test.caller).GetRun(test.id, true)
		if err != nil {
			t.Fatal(err)
		}
		var calls []string
		for _, call := range view.Calls {
			calls = append(calls, fmt.Sprint(call.Tool, " ", call.Status))
		}
		encoded, _ := json.Marshal(view)
		if view.Status != test.status || !slices.Equal(calls, test.calls) || !strings.Contains(string(encoded), test.fragment) {
			t.Errorf("got %s, expected %+v", encoded, test)
		}
	}
	for caller, expectedCount := range map[string]int{"alice": 14, "bob": 2} {
		if events := readAllEvents(s.ForCaller(caller), 0); len(events) != expectedCount {
			t.Errorf("%s has %d events, expected %d", caller, len(events), expectedCount)
		}
	}
}

// decodeRun ignores unknown keys, so renaming a field of a stored type would otherwise lose its data silently.
func TestEveryFormat1KeyHasAField(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(format1Directory, "*"+runFileSuffix))
	if len(paths) == 0 {
		t.Fatalf("no run files in %s", format1Directory)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, new(runFile), fileJSONOptions(), json.RejectUnknownMembers(true)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func FuzzDecodeRun(f *testing.F) {
	var s Store
	completeRun(&s, "", "id", 2, []byte("1"))
	data, _ := encodeRun(s.ForCaller("").entries["id"])
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := decodeRun(data, "id")
		if err != nil {
			return
		}
		var s Store
		s.restoreEntries([]*entry{e})
		h := s.ForCaller(e.record.Caller)
		if view, err := h.GetRun("id", true); err != nil || view.Status == statusRunning || len(readAllEvents(h, 0)) < 2+2*len(view.Calls) {
			t.Errorf("the restored run = %+v, %v", view, err)
		}
	})
}
