package host

import (
	"slices"
	"sync"

	"github.com/codemode/codemode/run"
)

// A Subscriber is a server through which the host is offered.
type Subscriber struct {
	Observer        run.Observer // may be nil
	OnToolsChanged  func()
	FormatLoginLink func(caller, server string) string // may be nil, or return "" for a caller that it does not serve
	Close           func()                             // called once, after the runs that Observer saw start have ended
}

type subscription struct {
	Subscriber
	openRuns sync.WaitGroup
}

// Subscribe notifies subscriber of tool changes and of the runs that start from now on, until unsubscribe is called
// or the host closes. If the host is closed already, it closes subscriber at once.
func (h *Host) Subscribe(subscriber Subscriber) (unsubscribe func()) {
	s := &subscription{Subscriber: subscriber}
	h.mu.Lock()
	closed := h.closed
	if !closed {
		h.subscribers = append(slices.Clip(h.subscribers), s)
	}
	h.mu.Unlock()
	if closed {
		s.Close()
	}
	return func() { h.unsubscribe(s) }
}

// unsubscribe closes s after its open runs have ended, so that its history does not store one as interrupted.
func (h *Host) unsubscribe(s *subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	index := slices.Index(h.subscribers, s)
	if index < 0 {
		return
	}
	h.subscribers = slices.Concat(h.subscribers[:index], h.subscribers[index+1:])
	h.closingSubscribers.Go(func() {
		s.openRuns.Wait()
		s.Close()
	})
}

func (h *Host) unsubscribeAll() {
	for _, s := range h.listSubscribers() {
		h.unsubscribe(s)
	}
	h.closingSubscribers.Wait()
}

func (h *Host) listSubscribers() subscribers {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.subscribers
}

func (h *Host) notifyToolsChanged() {
	for _, s := range h.listSubscribers() {
		s.OnToolsChanged()
	}
}

// subscribers is a run.Observer that forwards to the observer of each subscription.
type subscribers []*subscription

func (all subscribers) addOpenRuns(delta int) {
	for _, s := range all {
		s.openRuns.Add(delta)
	}
}

func (all subscribers) forEachObserver(notify func(run.Observer)) {
	for _, s := range all {
		if s.Observer != nil {
			notify(s.Observer)
		}
	}
}

func (all subscribers) RunStarted(record *run.Record, interrupt func()) {
	all.forEachObserver(func(observer run.Observer) { observer.RunStarted(record, interrupt) })
}

func (all subscribers) CallStarted(record *run.Record, call *run.Call) {
	all.forEachObserver(func(observer run.Observer) { observer.CallStarted(record, call) })
}

func (all subscribers) CallEnded(record *run.Record, call *run.Call) {
	all.forEachObserver(func(observer run.Observer) { observer.CallEnded(record, call) })
}

func (all subscribers) RunEnded(record *run.Record) {
	all.forEachObserver(func(observer run.Observer) { observer.RunEnded(record) })
}
