package worker

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/codemode/codemode/limits"
)

const (
	// ballastSize is allocated but never touched. It lets a run allocate about that much
	// before the first garbage collection, and most runs finish earlier.
	ballastSize = 32 * limits.MiB

	// idleGCThreshold is the allocation volume that triggers a collection between runs, when almost nothing is live.
	// A higher value would spread small runs beyond the CPU caches. Large runs exceed the caches anyway, so they
	// are collected every idleGCRunInterval runs, or earlier if the next run would not fit in the ballast.
	idleGCThreshold   = 12 * limits.MiB
	idleGCRunInterval = 10

	// A worker whose heap exceeded largeHeapSize is replaced after idleTimeout, which returns the memory to the OS.
	largeHeapSize = 128 * limits.MiB
)

// A heapManager schedules garbage collection for a heap that is all garbage at the end of each run.
type heapManager struct {
	limit              limits.Size
	ballast            []byte
	samples            [2]metrics.Sample
	allocatedAtLastGC  limits.Size // cumulative bytes allocated
	allocatedBeforeRun limits.Size // cumulative bytes allocated
}

func newHeapManager(memory limits.Size) *heapManager {
	h := &heapManager{limit: memory, ballast: make([]byte, ballastSize)}
	h.samples[0].Name = "/gc/heap/allocs:bytes"
	h.samples[1].Name = "/memory/classes/total:bytes"
	h.allocatedAtLastGC = ballastSize
	h.allocatedBeforeRun = ballastSize
	go retainLargeStack(make(chan byte), 6)
	// Near the hard limit the collector must work harder, so that garbage alone never reaches it.
	debug.SetMemoryLimit(int64(ballastSize + memory*3/4))
	debug.SetMaxStack(int(min(memory/4, limits.GiB)))
	return h
}

// retainLargeStack blocks forever with a large stack. The runtime sizes a new goroutine's stack from the average
// stack size, and esbuild starts about a dozen goroutines per script, which would otherwise each grow theirs.
func retainLargeStack(blocked chan byte, frames int) {
	var frame [120 << 10]byte // a larger one would go on the heap
	if frames > 1 {
		retainLargeStack(blocked, frames-1)
	}
	blocked <- frame[<-blocked]
}

// measureCondition returns healthy, largeHeap or mustReplace. It also refreshes the samples that collectIfNeeded reads.
func (h *heapManager) measureCondition() int {
	metrics.Read(h.samples[:])
	switch size := limits.Size(h.samples[1].Value.Uint64()) - ballastSize; {
	case size > h.limit/2: // RLIMIT_DATA counts freed memory too, so fragmentation could fail the next run
		return mustReplace
	case size > largeHeapSize:
		return largeHeap
	}
	return healthy
}

func (h *heapManager) collectIfNeeded() {
	allocated := limits.Size(h.samples[0].Value.Uint64())
	runAllocated := allocated - h.allocatedBeforeRun
	h.allocatedBeforeRun = allocated
	if allocated-h.allocatedAtLastGC > max(idleGCThreshold, min(idleGCRunInterval*runAllocated, ballastSize-runAllocated)) {
		h.allocatedAtLastGC = allocated
		runtime.GC()
	}
}

// readLiveHeapSize returns the live heap size at the last garbage collection, excluding the ballast.
func readLiveHeapSize() limits.Size {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return limits.Size(sample[0].Value.Uint64()) - ballastSize
}
