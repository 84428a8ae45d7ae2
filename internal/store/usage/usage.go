// Package usage counts each caller's runs and calls by the hour, for the inspector's usage page.
//
//	usage.go  Store and its counts
//	files.go  persistence in the history directory
package usage

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/codemode/codemode/run"
)

// MaxDays is for how many days counts are kept.
const MaxDays = 30

const (
	day           = 24 * time.Hour
	bytesPerToken = 4
)

// A Bucket holds the counts of one caller in one hour. It is part of the file format.
type Bucket struct {
	Hour         time.Time      `json:"hour"` // its start, in UTC
	Caller       string         `json:"caller"`
	RunCount     int            `json:"runs"` // without saved scripts, which count as calls
	FailureCount int            `json:"failures"`
	SavedTokens  int            `json:"savedTokens"` // an estimate of the tool output that did not enter a model's context
	CallsByTool  map[string]int `json:"calls"`
}

type bucketKey struct {
	hour   int64 // in Unix seconds
	caller string
}

type bucketTable map[bucketKey]*Bucket

func (t bucketTable) getBucket(hour time.Time, caller string) *Bucket {
	key := bucketKey{hour.Unix(), caller}
	if t[key] == nil {
		t[key] = &Bucket{Hour: hour.UTC(), Caller: caller, CallsByTool: map[string]int{}}
	}
	return t[key]
}

// addBucket adds the counts of other, and keeps no reference to it.
func (t bucketTable) addBucket(other *Bucket) {
	bucket := t.getBucket(other.Hour, other.Caller)
	bucket.RunCount += other.RunCount
	bucket.FailureCount += other.FailureCount
	bucket.SavedTokens += other.SavedTokens
	for tool, count := range other.CallsByTool {
		bucket.CallsByTool[tool] += count
	}
}

// A Store holds the counts of this process, and reads those of other processes from their files.
type Store struct {
	directory string // "" if counts are kept in memory only
	processID string
	log       *slog.Logger
	saving    sync.Mutex // orders the writes of the files

	mu        sync.Mutex
	buckets   bucketTable
	lastHour  time.Time       // of the latest run
	dirtyDays map[string]bool // the dates whose file is out of date
	saveTimer *time.Timer     // nil unless a save is scheduled
}

// New returns a store that persists its counts below historyDirectory, unless that is empty. It reads no file yet.
func New(historyDirectory string, log *slog.Logger) *Store {
	return &Store{directory: getDirectory(historyDirectory), processID: rand.Text(), log: log, buckets: bucketTable{}, dirtyDays: map[string]bool{}}
}

// AddRun counts a run that has ended.
func (s *Store) AddRun(record *run.Record) {
	hour := record.Ended.Truncate(time.Hour)
	s.mu.Lock()
	defer s.mu.Unlock()
	if hour.After(s.lastHour) {
		s.lastHour = hour
		maps.DeleteFunc(s.buckets, func(_ bucketKey, bucket *Bucket) bool { return hour.Sub(bucket.Hour) > (MaxDays+1)*day })
	}
	bucket := s.buckets.getBucket(hour, record.Caller)
	toolBytes := 0
	for _, call := range record.Calls {
		if call.Entry != nil && call.Sent {
			bucket.CallsByTool[call.Name()]++
			toolBytes += call.Size
		}
	}
	returnedBytes := len(record.Outcome.Value) // The value of a saved script counts as tool output of its caller.
	if record.Parent == "" {
		returnedBytes = record.ContextBytes()
		bucket.RunCount++
		if record.Failed() {
			bucket.FailureCount++
		}
	}
	bucket.SavedTokens += max(toolBytes-returnedBytes, 0) / bytesPerToken
	s.scheduleSave(hour)
}

// ListBuckets returns the buckets from since on whose caller isIncluded accepts, by hour and caller.
func (s *Store) ListBuckets(since time.Time, isIncluded func(caller string) bool) []*Bucket {
	since = since.Truncate(time.Hour)
	merged := bucketTable{}
	addIfSelected := func(bucket *Bucket) {
		if !bucket.Hour.Before(since) && isIncluded(bucket.Caller) {
			merged.addBucket(bucket)
		}
	}
	s.readOtherFiles(since, addIfSelected)
	s.mu.Lock()
	for _, bucket := range s.buckets {
		addIfSelected(bucket)
	}
	s.mu.Unlock()
	return slices.SortedFunc(maps.Values(merged), func(a, b *Bucket) int { return cmp.Or(a.Hour.Compare(b.Hour), cmp.Compare(a.Caller, b.Caller)) })
}
