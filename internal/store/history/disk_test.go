package history

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codemode/codemode/limits"
)

// openStore opens directory until the test ends, and returns the store with its log output.
func openStore(t *testing.T, directory string) (*Store, *strings.Builder) {
	t.Helper()
	log := new(strings.Builder)
	s, err := Open(directory, slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s, log
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOpenRecoversFromCrashAndSkipsDamagedFiles(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "history")
	crashed, _ := openStore(t, directory)
	crashed.FlushRun(completeRun(crashed, "a", "ended", 2, []byte("not JSON \xff")))
	crashed.FlushRun(startRun(crashed, "a", "unfinished", 3, []byte("1")))
	writeFile(t, filepath.Join(directory, "partial"+runFileSuffix), `{"version":1,"Fir`)
	writeFile(t, filepath.Join(directory, "newer"+runFileSuffix), `{"version":2}`)
	writeFile(t, filepath.Join(directory, "notes.txt"), "unrelated")
	crashed.disk.processLock.file.Close() // as the operating system does when a process is killed

	restarted, log := openStore(t, directory)
	if !strings.Contains(log.String(), "damaged") || !strings.Contains(log.String(), "version 2") || strings.Contains(log.String(), "notes") {
		t.Errorf("expected warnings for the partial and the newer file only:\n%s", log)
	}
	h := restarted.ForCaller("a")
	record, err := h.GetRecord("ended")
	if err != nil || string(record.Calls[1].Reply.Data) != "not JSON \xff" || record.Calls[1].Entry.Path != echoTool.Path || *record.Limits != limits.Default() {
		t.Errorf("the ended run = %+v, %v", record, err)
	}
	if view, _ := h.GetRun("unfinished", true); view.Status != statusFailed || view.Error.Message != crashMessage || len(view.Calls) != 3 {
		t.Errorf("the unfinished run = %+v, expected it to have failed with 3 calls", view)
	}
	if events := readAllEvents(h, 0); len(events) != 14 || events[13].Seq != 14 || h.LastSeq() <= crashed.ForCaller("a").LastSeq() {
		t.Errorf("events = %v, expected sequence numbers 1 to 14", events)
	}
	for _, path := range []string{directory, filepath.Join(directory, "ended"+runFileSuffix)} {
		if info, _ := os.Stat(path); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v, expected access for the owner only", path, info.Mode())
		}
	}

	for i := range 6 {
		completeRun(restarted, "a", fmt.Sprint(i), 3, make([]byte, 1<<20))
	}
	restarted.Close()
	const expectedFileCount = 5 + 3 + 1 // the runs within maxBytes, the files written above, and the crashed store's lock
	if files, _ := filepath.Glob(filepath.Join(directory, "*")); len(files) != expectedFileCount {
		t.Errorf("files after eviction = %v, expected %d", files, expectedFileCount)
	}
	if _, err := Open(filepath.Join(directory, "notes.txt"), slog.Default()); err == nil {
		t.Error("Open accepted a regular file as its directory")
	}
}

func TestOpenSkipsRunsOfLiveProcess(t *testing.T) {
	directory := t.TempDir()
	staleLock := filepath.Join(directory, "killed"+lockFileSuffix)
	writeFile(t, staleLock, "")
	if err := os.Chtimes(staleLock, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	getStatusInOtherStore := func() string {
		other, _ := openStore(t, directory)
		defer other.Close()
		view, _ := other.ForCaller("a").GetRun("live", false)
		return view.Status
	}
	owner, _ := openStore(t, directory)
	record := startRun(owner, "a", "live", 1, []byte("1"))
	owner.FlushRun(record)
	if status := getStatusInOtherStore(); status != "" {
		t.Errorf("another store lists the running run as %q", status)
	}
	owner.RunEnded(record)
	owner.Close()
	if status := getStatusInOtherStore(); status != statusSucceeded {
		t.Errorf("status of the ended run = %q, expected %q", status, statusSucceeded)
	}
	if locks, _ := filepath.Glob(filepath.Join(directory, "*"+lockFileSuffix)); locks != nil {
		t.Errorf("lock files remain: %v", locks)
	}
}

func TestFailedWriteIsRetriedAndLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory := t.TempDir()
		s, log := openStore(t, directory)
		path := filepath.Join(directory, "id"+runFileSuffix)
		if err := os.Mkdir(path, 0o700); err != nil {
			t.Fatal(err)
		}
		s.FlushRun(completeRun(s, "", "id", 1, []byte("1")))
		time.Sleep(time.Minute)
		synctest.Wait()
		_ = os.Remove(path)
		time.Sleep(time.Minute)
		synctest.Wait()
		if _, err := loadRun(directory, "id"); err != nil || strings.Count(log.String(), "cannot write") != 1 {
			t.Errorf("loadRun: %v; log:\n%s", err, log)
		}
	})
}
