package resulttypes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var tickets = &catalog.Entry{Server: "tracker", Identity: "one", Tool: catalog.Tool{Name: "tickets"}}

func newJSONReply(json string) run.Reply { return run.Reply{Data: []byte(json)} }

func recordAndClose(dir, caller string, e *catalog.Entry, reply run.Reply) {
	s := New(dir)
	s.RecordResult(caller, e, reply)
	s.Close()
}

func assertResultType(t *testing.T, s *Store, caller string, e *catalog.Entry, expected string) {
	t.Helper()
	if got := s.ForCaller(caller)(e); got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func listStoredFiles(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "shapes", "*"))
	return paths
}

func TestShapesPersistWithoutValues(t *testing.T) {
	dir := t.TempDir()
	recordAndClose(dir, "billing", tickets, newJSONReply(`{"id":1,"token":"secret","owners":{"secret@example.com":1}}`))
	recordAndClose(dir, "billing", tickets, run.Reply{Kind: run.ReplyText, Data: []byte(`"{\"id\":2}"`)})
	recordAndClose(dir, "billing", tickets, run.Reply{Kind: run.ReplyText, Data: []byte(`"42"`)})
	recordAndClose(dir, "billing", tickets, run.Reply{Kind: run.ReplyError, Data: []byte(`null`)})
	s := New(dir)
	assertResultType(t, s, "billing", tickets, "{id: number, token?: string, owners?: Record<string, number>} | string")
	if data, err := os.ReadFile(listStoredFiles(dir)[0]); err != nil || strings.Contains(string(data), "secret") {
		t.Errorf("%s, %v", data, err)
	}

	assertResultType(t, s, "support", tickets, "")
	otherServer := *tickets
	otherVersion := *tickets
	otherServer.Identity = "two"
	otherVersion.InputSchema = []byte(`{}`)
	assertResultType(t, s, "billing", &otherServer, "")
	assertResultType(t, s, "billing", &otherVersion, "")
}

func TestSchemaKeyOrderDoesNotResetShape(t *testing.T) {
	before := *tickets
	after := *tickets
	before.InputSchema = []byte(`{"type":"object","title":"x"}`)
	after.InputSchema = []byte(`{"title":"x","type":"object"}`)
	dir := t.TempDir()
	recordAndClose(dir, "", &before, newJSONReply(`1`))
	assertResultType(t, New(dir), "", &after, "number")

	inMemory := New("")
	defer inMemory.Close()
	inMemory.RecordResult("", &before, newJSONReply(`1`))
	assertResultType(t, inMemory, "", &after, "number")
}

func TestCorruptFilesAreRebuilt(t *testing.T) {
	for _, content := range []string{``, `{"version":1,"sha`, `{"version":2,"shape":{"kinds":1}}`, `{"version":1,"shape":{"kinds":32,"fields":[{"name":"x"}]}}`} {
		dir := t.TempDir()
		recordAndClose(dir, "", tickets, newJSONReply(`true`))
		err := os.WriteFile(listStoredFiles(dir)[0], []byte(content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		assertResultType(t, New(dir), "", tickets, "")
		recordAndClose(dir, "", tickets, newJSONReply(`1`))
		assertResultType(t, New(dir), "", tickets, "number")
	}
}

func TestSamplingBacksOffAndResumes(t *testing.T) {
	s := New("")
	defer s.Close()
	for range 10_000 {
		s.RecordResult("", tickets, newJSONReply(`1`))
	}
	s.mu.Lock()
	if len(s.queue) > 30 {
		t.Errorf("%d samples of one shape", len(s.queue))
	}
	s.mu.Unlock()
	assertResultType(t, s, "", tickets, "number")
	for range maxSampleInterval + 1 {
		s.RecordResult("", tickets, newJSONReply(`null`))
	}
	assertResultType(t, s, "", tickets, "number | null")
	s.RecordResult("", tickets, newJSONReply(`true`))
	assertResultType(t, s, "", tickets, "number | boolean | null")
}

func TestStoresShareDirectory(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 3 {
		s := New(dir)
		defer s.Close()
		for caller := range 4 {
			group.Go(func() {
				s.RecordResult(fmt.Sprint(caller), tickets, newJSONReply(`[1]`))
				assertResultType(t, s, fmt.Sprint(caller), tickets, "number[]")
			})
		}
	}
	group.Wait()
	if got := listStoredFiles(dir); len(got) != 4 {
		t.Errorf("got %q", got)
	}
	New(dir).files.prune(3)
	if got := listStoredFiles(dir); len(got) != 3 {
		t.Errorf("got %q", got)
	}
}

func BenchmarkNote(b *testing.B) {
	s := New("")
	reply := newJSONReply(`{"id":1}`)
	defer s.Close()
	for b.Loop() {
		s.RecordResult("", tickets, reply)
	}
}
