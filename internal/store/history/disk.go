package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/run"
)

const (
	runFileSuffix = ".run.json"

	// checkpointInterval is how often running runs are written, so that their calls are known after a crash.
	checkpointInterval = 250 * time.Millisecond

	// checkpointsPerRetry spaces out the retries of failed writes, which can be numerous on a full disk.
	checkpointsPerRetry = 20

	// restartSeqOffset is added to the sequence number after a restart, so that the numbers of events lost in a
	// crash are not reused.
	restartSeqOffset = 1_000_000
)

var errRunningInOtherProcess = errors.New("the run is in progress in another process")

// A diskStore writes one file per run. A crash therefore cannot corrupt other runs, no compaction is needed, and
// several processes can share the directory.
type diskStore struct {
	directory       string
	processLock     processLock
	log             *slog.Logger
	stopCheckpoints context.CancelFunc
	checkpointLoop  sync.WaitGroup

	mu           sync.Mutex
	dirty        map[*entry]*CallerHistory
	failedWrites map[*entry]*CallerHistory
	activeWrites map[*entry]chan struct{} // each channel is closed when its write is done
	errorLogged  bool                     // suppresses repeated log lines until all writes succeed again
}

// Open returns a Store that also persists its runs in directory, and loads the runs that are already there.
// It skips the runs that another process is still running.
func Open(directory string, log *slog.Logger) (*Store, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, fmt.Errorf("history must name a directory: %w", err)
	}
	entries, err := loadRuns(directory, log)
	if err != nil {
		return nil, fmt.Errorf("history: %w", err)
	}
	d := &diskStore{
		directory:    directory,
		log:          log,
		dirty:        map[*entry]*CallerHistory{},
		failedWrites: map[*entry]*CallerHistory{},
		activeWrites: map[*entry]chan struct{}{},
	}
	d.processLock, err = acquireProcessLock(directory)
	if err != nil {
		log.Warn("cannot lock a file in the history directory; other processes will report this one's running runs as crashed", "error", err)
	}
	s := &Store{disk: d}
	s.restoreEntries(entries)
	ctx, cancel := context.WithCancel(context.Background())
	d.stopCheckpoints = cancel
	d.checkpointLoop.Go(func() { d.writeCheckpoints(ctx) })
	return s, nil
}

// loadRuns reads the run files in directory, logs those that are unreadable, and removes stale lock files.
func loadRuns(directory string, log *slog.Logger) ([]*entry, error) {
	files, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, file := range files {
		removeIfStaleLock(directory, file)
		id, isRunFile := strings.CutSuffix(file.Name(), runFileSuffix)
		if !isRunFile {
			continue
		}
		e, err := loadRun(directory, id)
		if err == nil {
			entries = append(entries, e)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errRunningInOtherProcess) {
			log.Warn("skipped a run in the history", "file", filepath.Join(directory, file.Name()), "error", err)
		}
	}
	return entries, nil
}

func loadRun(directory, id string) (*entry, error) {
	e, err := readRunFile(directory, id)
	if err != nil || e.processID == "" {
		return e, err
	}
	if isProcessAlive(directory, e.processID) {
		return nil, errRunningInOtherProcess
	}
	// The process may have ended the run and exited since the first read.
	return readRunFile(directory, id)
}

func readRunFile(directory, id string) (*entry, error) {
	data, err := os.ReadFile(filepath.Join(directory, id+runFileSuffix))
	if err != nil {
		return nil, err
	}
	return decodeRun(data, id)
}

// restoreEntries rebuilds each caller's history and event log from entries.
func (s *Store) restoreEntries(entries []*entry) {
	slices.SortFunc(entries, func(x, y *entry) int { return x.record.Ended.Compare(y.record.Ended) })
	for _, e := range entries {
		h := s.ForCaller(e.record.Caller)
		h.entries[e.id] = e
		h.events = append(h.events, event{seq: e.startSeq, kind: runStarted, entry: e})
		for i, call := range e.calls {
			h.events = append(h.events,
				event{seq: call.startSeq, kind: callStarted, entry: e, callID: int32(i + 1)},
				event{seq: call.endSeq, kind: callEnded, entry: e, callID: int32(i + 1)})
		}
		h.events = append(h.events, event{seq: e.endSeq, kind: runEnded, entry: e})
		h.addEndedRun(e, estimateSize(e.record))
	}
	for _, h := range s.callers.Range {
		h.(*CallerHistory).renumberRestoredEvents()
	}
}

// renumberRestoredEvents sorts the events and makes their sequence numbers strictly increasing. An event keeps its
// stored number unless another process used the same one.
func (h *CallerHistory) renumberRestoredEvents() {
	slices.SortStableFunc(h.events, func(x, y event) int { return cmp.Compare(x.seq, y.seq) })
	h.lastDroppedSeq = max(h.lastDroppedSeq, h.events[0].seq-1)
	for i, restored := range h.events {
		h.lastSeq = max(h.lastSeq+1, restored.seq)
		h.events[i].seq = h.lastSeq
		if restored.kind == runStarted {
			restored.entry.startSeq = h.lastSeq
		}
	}
	h.lastSeq += restartSeqOffset
}

// FlushRun writes the file of record's run now instead of at the next checkpoint.
func (s *Store) FlushRun(record *run.Record) {
	if s.disk == nil {
		return
	}
	h := s.ForCaller(record.Caller)
	h.mu.Lock()
	e := h.entries[record.ID]
	h.mu.Unlock()
	s.disk.flushEntry(e)
}

// Close writes all pending changes and releases the process lock.
func (s *Store) Close() {
	if s.disk == nil {
		return
	}
	s.disk.stopCheckpoints()
	s.disk.checkpointLoop.Wait()
	s.disk.requeueFailedWrites()
	s.disk.flushDirtyEntries()
	s.disk.processLock.release()
}

// markDirty schedules a write of e. It does nothing if d or e is nil.
func (d *diskStore) markDirty(h *CallerHistory, e *entry) {
	if d != nil && e != nil {
		d.mu.Lock()
		d.dirty[e] = h
		d.mu.Unlock()
	}
}

func (d *diskStore) writeCheckpoints(ctx context.Context) {
	for checkpoint := 1; ctx.Err() == nil; checkpoint++ {
		select {
		case <-time.After(checkpointInterval):
		case <-ctx.Done():
		}
		if checkpoint%checkpointsPerRetry == 0 {
			d.requeueFailedWrites()
		}
		d.flushDirtyEntries()
	}
}

func (d *diskStore) requeueFailedWrites() {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.Copy(d.dirty, d.failedWrites)
}

func (d *diskStore) flushDirtyEntries() {
	d.mu.Lock()
	dirty := slices.Collect(maps.Keys(d.dirty))
	d.mu.Unlock()
	for _, e := range dirty {
		d.flushEntry(e)
	}
}

// flushEntry returns when the file of e is up to date, or the write has failed.
func (d *diskStore) flushEntry(e *entry) {
	h := d.beginWrite(e)
	if h == nil {
		return
	}
	h.mu.Lock()
	snapshot := e.takeSnapshot()
	h.mu.Unlock()
	err := d.writeSnapshot(&snapshot)

	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.activeWrites[e])
	delete(d.activeWrites, e)
	if err != nil && !d.errorLogged {
		d.log.Error("cannot write the history", "error", err)
	}
	// An evicted run is not retried, which bounds the size of failedWrites.
	delete(d.failedWrites, e)
	if err != nil && snapshot.record != nil {
		d.failedWrites[e] = h
	}
	d.errorLogged = err != nil || len(d.failedWrites) > 0
}

// beginWrite waits for any active write of e. If e is still dirty, it registers a new write and returns the history
// that owns e. Otherwise it returns nil.
func (d *diskStore) beginWrite(e *entry) *CallerHistory {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.activeWrites[e] != nil {
		done := d.activeWrites[e]
		d.mu.Unlock()
		<-done
		d.mu.Lock()
	}
	h := d.dirty[e]
	if h != nil {
		delete(d.dirty, e)
		d.activeWrites[e] = make(chan struct{})
	}
	return h
}

// writeSnapshot writes the file of a run, or removes it if the run was evicted.
func (d *diskStore) writeSnapshot(snapshot *entry) error {
	path := filepath.Join(d.directory, snapshot.id+runFileSuffix)
	if snapshot.record == nil {
		return os.RemoveAll(path)
	}
	if snapshot.isRunning() {
		snapshot.truncateRecord()
		snapshot.processID = d.processLock.id
	}
	data, err := encodeRun(snapshot)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
