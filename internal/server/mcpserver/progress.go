package mcpserver

import (
	"sync"
	"time"
)

const (
	// The first progressBurst updates of a call are all sent. After that, only the latest is sent per progressInterval.
	progressBurst    = 32
	progressInterval = 50 * time.Millisecond

	// The protocol requires each progress value to exceed the previous one. minProgressStep is added if it does not.
	minProgressStep = 1.0 / 1024
)

// A progressReporter sends progress updates to a client from its own goroutine, so that a slow client never blocks
// the run. A nil *progressReporter discards updates.
type progressReporter struct {
	send     func(done float64, message string)
	closing  chan struct{}
	sendLoop sync.WaitGroup

	mu          sync.Mutex
	queue       []progressUpdate
	updateCount int
	lastDone    float64
	sending     bool // sendQueuedUpdates is running
	closed      bool
}

type progressUpdate struct {
	done    float64
	message string
}

func newProgressReporter(send func(done float64, message string)) *progressReporter {
	return &progressReporter{send: send, closing: make(chan struct{})}
}

func (p *progressReporter) enqueueUpdate(done float64, message string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	if p.updateCount > 0 && done <= p.lastDone {
		done = p.lastDone + minProgressStep
	}
	p.lastDone = done
	p.updateCount++
	if p.updateCount > progressBurst && len(p.queue) > 0 {
		p.queue = p.queue[:len(p.queue)-1]
	}
	p.queue = append(p.queue, progressUpdate{done, message})
	if !p.sending {
		p.sending = true
		p.sendLoop.Go(p.sendQueuedUpdates)
	}
}

func (p *progressReporter) sendQueuedUpdates() {
	for {
		p.mu.Lock()
		updates := p.queue
		throttled := p.updateCount > progressBurst
		p.queue = nil
		p.sending = len(updates) > 0
		p.mu.Unlock()
		if len(updates) == 0 {
			return
		}
		for _, update := range updates {
			p.send(update.done, update.message)
		}
		if throttled {
			select {
			case <-time.After(progressInterval):
			case <-p.closing:
			}
		}
	}
}

// flushAndClose sends the queued updates and discards later ones. The protocol forbids progress after the result.
func (p *progressReporter) flushAndClose() {
	if p == nil {
		return
	}
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	close(p.closing)
	p.sendLoop.Wait()
}
