package journal

import (
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

func newTestStore(t testing.TB, directory string) *Store {
	s := NewStore(new(limits.Default()), slog.New(slog.DiscardHandler), "")
	s.SetDirectory(directory)
	t.Cleanup(s.Close)
	return s
}

// runWrite journals a run with one write, and reports whether the write was reused.
func runWrite(s *Store, request run.Request, failed bool) (isReused bool, err error) {
	j, err := s.Open(&request, func(error) {})
	if err != nil {
		return false, err
	}
	defer j.Close(failed)
	scope := j.GetRootScope()
	match := scope.AddCall(&catalog.Entry{Server: "mail", Tool: catalog.Tool{Name: "send", Effect: catalog.Additive}}, []byte("{}"))
	if match.Result != nil {
		return true, nil
	}
	err = scope.BeginWrites([]int{match.Entry})
	scope.EndCall(match.Entry, &run.Call{}, &bindings.Result{Value: []byte("1")})
	return false, err
}

func mustRunWrite(t testing.TB, s *Store, request run.Request, failed bool) (isReused bool) {
	t.Helper()
	isReused, err := runWrite(s, request, failed)
	if err != nil {
		t.Fatal(err)
	}
	return isReused
}

func TestOtherRunsDoNotEvictJournalOfFailedRun(t *testing.T) {
	s := newTestStore(t, "")
	mustRunWrite(t, s, run.Request{ID: "run_failed"}, true)
	for i := range 2 * maxJournalsInMemory {
		mustRunWrite(t, s, run.Request{ID: fmt.Sprint("run_", i)}, false)
		mustRunWrite(t, s, run.Request{ID: fmt.Sprint("run_", i), Caller: "other"}, true)
	}
	isReused := mustRunWrite(t, s, run.Request{ID: "run_next", Resume: "run_failed"}, false)
	_, err := runWrite(s, run.Request{ID: "run_last", Resume: "run_0", Caller: "other"}, false)
	if !isReused || !errors.Is(err, ErrNotFound) {
		t.Error(isReused, err)
	}
}

func TestJournalIsOpenForOneRunAtATime(t *testing.T) {
	for _, directory := range []string{"", t.TempDir()} {
		s := newTestStore(t, directory)
		mustRunWrite(t, s, run.Request{ID: "../run:1"}, true)
		open, err := s.Open(&run.Request{ID: "run_2", Resume: "../run:1"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = runWrite(s, run.Request{ID: "run_3", Resume: "../run:1"}, false)
		open.Close(true)
		isReused := mustRunWrite(t, s, run.Request{ID: "run_4", Resume: "run_2"}, false)
		if !errors.Is(err, ErrRunning) || !isReused {
			t.Error(directory, err, isReused)
		}
	}
}

func TestPruningRemovesAllFilesOfExpiredJournal(t *testing.T) {
	s := newTestStore(t, t.TempDir())
	mustRunWrite(t, s, run.Request{ID: "run_old"}, true)
	mustRunWrite(t, s, run.Request{ID: "run_alias", Resume: "run_old"}, true)
	mustRunWrite(t, s, run.Request{ID: "run_new"}, false)
	path := s.directory.Load().getCallerPath("")
	expired := time.Now().Add(-maxFileAge - time.Hour)
	if err := os.Chtimes(filepath.Join(path, "run_old"+journalSuffix), expired, expired); err != nil {
		t.Fatal(err)
	}
	pruneJournals(path)
	entries, _ := os.ReadDir(path)
	if got := fmt.Sprint(entries); got != "[- run_new.journal - run_new.lock]" {
		t.Error(got)
	}
}

func FuzzLoad(f *testing.F) {
	s := newTestStore(f, f.TempDir())
	mustRunWrite(f, s, run.Request{ID: "run_1"}, true)
	data, err := os.ReadFile(filepath.Join(s.directory.Load().getCallerPath(""), "run_1"+journalSuffix))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data[headerSize:])
	f.Add([]byte(`{"state":{"entry":3,"state":"failed"}}`))
	f.Fuzz(func(t *testing.T, lines []byte) {
		header := fmt.Appendf(nil, headerFormat, fileVersion, len(lines), crc32.ChecksumIEEE(lines))
		records, err := new(file).parseRecords(append(header, lines...))
		j := &Journal{store: s}
		if err == nil {
			err = j.load(records)
		}
		if err != nil {
			return
		}
		j.earlier.buildIndexes()
		for _, e := range j.entries {
			if e.state == stateSucceeded && len(e.result.Raw)+len(e.result.Value) == 0 {
				t.Error("a call succeeded without a result")
			}
		}
	})
}
