// Package resulttypes infers the shape of each tool's results and counts its use, separately for each caller.
//
// store.go samples results in the background, usage.go counts use, and files.go persists both across processes.
package resulttypes

import (
	"reflect"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript/shape"
	"github.com/codemode/codemode/run"
)

const (
	maxTools           = 4096 // applies both in memory and on disk
	maxQueueLength     = 256
	maxQueuedBytes     = 32 << 20 // the last queued result may exceed it
	initialSampleCount = 4        // this many calls are all sampled; then the interval doubles until the shape changes
	maxSampleInterval  = 1024
	flushDelay         = time.Second // defers inference until the run that produced the samples has probably ended
	maxTypeLength      = 1200
)

// A Store holds the shapes. It is safe for concurrent use.
type Store struct {
	inferenceMu sync.Mutex // held during inference and file I/O; RecordResult and RecordUse never acquire it
	files       files
	usageFiles  files
	useCounts   *simplelru.LRU[string, useCounts] // by caller; used if the caller's file cannot be read

	mu             sync.Mutex
	tools          *simplelru.LRU[toolKey, *toolState]
	queue          []sample
	queuedBytes    int
	pendingUses    map[string]map[useKey]int // by caller
	flushTimer     *time.Timer               // non-nil while a flush is scheduled
	closed         bool
	pendingFlushes sync.WaitGroup
}

type toolKey struct{ caller, server, identity, tool string }

type toolState struct {
	key        toolKey
	definition catalog.Tool

	inputSchema, outputSchema []byte // guarded by Store.mu; the most recently listed bytes, which are fastest to compare
	sampleCount, callsToSkip  int    // guarded by Store.mu; samples since the shape last changed, and calls until the next sample

	loaded   bool // this and the following fields are guarded by Store.inferenceMu
	shape    *shape.Shape
	typeText string
}

type sample struct {
	tool  *toolState
	reply run.Reply
}

// New returns a store that persists shapes under dir, or keeps them only in memory if dir is empty.
func New(dir string) *Store {
	tools, _ := simplelru.NewLRU[toolKey, *toolState](maxTools, nil) // It fails only for a size below 1.
	counts, _ := simplelru.NewLRU[string, useCounts](maxCallers, nil)
	return &Store{
		tools: tools, files: newFiles(dir, "shapes"),
		useCounts: counts, usageFiles: newFiles(dir, "usage"), pendingUses: map[string]map[useKey]int{},
	}
}

// getOrCreateTool returns the state for caller and e. It resets the state if the tool's description or schemas have
// changed, because its results may have changed too. The caller must hold s.mu.
func (s *Store) getOrCreateTool(caller string, e *catalog.Entry) *toolState {
	k := toolKey{caller, e.Server, e.Identity, e.Name}
	t, ok := s.tools.Get(k)
	if !ok || t.definition.Description != e.Description ||
		!rawjson.Equal(t.inputSchema, e.InputSchema) || !rawjson.Equal(t.outputSchema, e.OutputSchema) {
		t = &toolState{key: k, definition: e.Tool}
		s.tools.Add(k, t)
	}
	t.inputSchema = e.InputSchema
	t.outputSchema = e.OutputSchema
	return t
}

// RecordResult queues reply for inference if it is sampled. It does no parsing and no I/O.
// reply.Data must not be modified afterwards.
func (s *Store) RecordResult(caller string, entry *catalog.Entry, reply run.Reply) {
	if entry == nil || reply.Kind == run.ReplyError {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.getOrCreateTool(caller, entry)
	if t.callsToSkip > 0 {
		t.callsToSkip--
		return
	}
	if s.closed || len(s.queue) >= maxQueueLength || s.queuedBytes >= maxQueuedBytes {
		return
	}
	// A large result counts as several samples, because it costs more to parse and has more elements.
	t.sampleCount += 1 + min(len(reply.Data)>>16, initialSampleCount)
	if t.sampleCount >= initialSampleCount {
		t.callsToSkip = min(1<<min(t.sampleCount-initialSampleCount, 16), maxSampleInterval)
	}
	s.queue = append(s.queue, sample{t, reply})
	s.queuedBytes += len(reply.Data)
	s.scheduleFlush()
}

// scheduleFlush requires s.mu.
func (s *Store) scheduleFlush() {
	if s.flushTimer == nil {
		s.pendingFlushes.Add(1)
		s.flushTimer = time.AfterFunc(flushDelay, func() {
			defer s.pendingFlushes.Done()
			s.flushSamples()
		})
	}
}

// ForCaller returns a function that returns the result types observed for caller. The function first processes queued samples.
func (s *Store) ForCaller(caller string) catalog.ResultTypeFunc {
	return func(entry *catalog.Entry) string {
		t := s.loadTool(caller, entry)
		s.inferenceMu.Lock()
		defer s.inferenceMu.Unlock()
		if t.typeText == "" && t.shape != nil {
			t.typeText = t.shape.FormatTypeScript(maxTypeLength)
		}
		return t.typeText
	}
}

// FormatShortType returns the result type observed for caller, for catalog.UsedTool, or "" if there is none.
func (s *Store) FormatShortType(caller string, entry *catalog.Entry) string {
	t := s.loadTool(caller, entry)
	s.inferenceMu.Lock()
	defer s.inferenceMu.Unlock()
	return t.shape.FormatSummary(catalog.MaxShortResultLength)
}

// loadTool returns the state of a tool, whose shape includes the queued samples and the stored shape.
func (s *Store) loadTool(caller string, entry *catalog.Entry) *toolState {
	s.flushSamples()
	s.mu.Lock()
	t := s.getOrCreateTool(caller, entry)
	s.mu.Unlock()

	s.inferenceMu.Lock()
	defer s.inferenceMu.Unlock()
	if !t.loaded {
		stored := s.files.readShape(t)
		t.shape = shape.Merge(stored, t.shape)
		t.loaded = true
	}
	return t
}

// Close processes the queued samples. Later results and uses are ignored.
func (s *Store) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.flushSamples()
	s.pendingFlushes.Wait()
}

// flushSamples infers the shapes of all queued samples, and stores the pending uses. The caller must hold neither s.mu nor s.inferenceMu.
func (s *Store) flushSamples() {
	s.inferenceMu.Lock()
	defer s.inferenceMu.Unlock()
	s.mu.Lock()
	queue := s.queue
	var uses map[string]map[useKey]int
	if len(s.pendingUses) > 0 {
		uses = s.pendingUses
		s.pendingUses = map[string]map[useKey]int{}
	}
	if s.flushTimer != nil {
		stopped := s.flushTimer.Stop()
		if stopped {
			s.pendingFlushes.Done()
		}
	}
	s.queue = nil
	s.queuedBytes = 0
	s.flushTimer = nil
	s.mu.Unlock()

	shapesByTool := map[*toolState]*shape.Shape{}
	for _, sample := range queue {
		shapesByTool[sample.tool] = shape.Merge(shapesByTool[sample.tool], shape.Infer(sample.reply.JSON()))
	}
	for t, sampled := range shapesByTool {
		s.updateShape(t, sampled)
	}
	for caller, counts := range uses {
		s.addUses(caller, counts)
	}
}

// updateShape merges sampled into the shape of t and persists any change. The caller must hold s.inferenceMu.
func (s *Store) updateShape(t *toolState, sampled *shape.Shape) {
	if reflect.DeepEqual(shape.Merge(t.shape, sampled), t.shape) {
		return
	}
	if t.shape != nil {
		s.mu.Lock()
		t.sampleCount = 0
		t.callsToSkip = 0
		s.mu.Unlock()
	}
	stored := s.files.readShape(t) // another process may have updated the file
	t.shape = shape.Merge(shape.Merge(stored, t.shape), sampled)
	t.loaded = true
	t.typeText = ""
	if !reflect.DeepEqual(stored, t.shape) {
		s.files.write(s.files.getShapePath(t), shapeFile{formatVersion, t.shape})
	}
}
