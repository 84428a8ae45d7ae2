// Package fairlimit limits concurrency and divides the available slots fairly among keys.
//
// It differs from limits.Gate, which blocks a goroutine for each waiter, serves waiters in FIFO order and caps each
// caller at a fixed fraction. A Limiter never blocks, and gives each free slot to the key that holds the fewest.
package fairlimit

import "container/list"

// A Limiter hands out a fixed number of slots. Tickets with the same key are admitted in FIFO order.
// It is not safe for concurrent use.
type Limiter[T any] struct {
	limit    int
	inUse    int
	held     map[string]int    // slot count by key
	waiting  map[string]*queue // by key
	sequence int               // number of tickets that were admitted from a queue
}

// A Ticket is one request for a slot. The caller allocates it, so admission without waiting allocates nothing.
type Ticket[T any] struct {
	Key   string
	Value T

	queued   *list.Element // non-nil while the ticket waits
	admitted bool          // the ticket holds a slot
}

// A queue holds the waiting tickets of one key.
type queue struct {
	tickets    list.List
	lastServed int // Limiter.sequence at the last admission from this queue; breaks ties
}

// New returns a Limiter with limit slots.
func New[T any](limit int) *Limiter[T] {
	return &Limiter[T]{limit: limit, held: map[string]int{}, waiting: map[string]*queue{}}
}

// InUse returns the number of slots that are held.
func (l *Limiter[T]) InUse() int { return l.inUse }

// Acquire gives ticket a slot and returns true, or queues it for AdmitNext and returns false.
func (l *Limiter[T]) Acquire(ticket *Ticket[T]) (admitted bool) {
	if len(l.waiting) == 0 && l.canAdmit(ticket.Key) {
		l.assignSlot(ticket)
		return true
	}
	if l.waiting[ticket.Key] == nil {
		l.waiting[ticket.Key] = &queue{}
	}
	ticket.queued = l.waiting[ticket.Key].tickets.PushBack(ticket)
	return false
}

// AdmitNext gives a free slot to the first ticket of the waiting key that holds the fewest slots, and returns that
// ticket. It returns nil if no ticket can be admitted.
func (l *Limiter[T]) AdmitNext() *Ticket[T] {
	if len(l.waiting) == 0 || l.inUse >= l.limit {
		return nil
	}
	var best *queue
	var fewest int
	for key, candidate := range l.waiting {
		if !l.canAdmit(key) {
			continue
		}
		held := l.held[key]
		if best == nil || held < fewest || held == fewest && candidate.lastServed < best.lastServed {
			best = candidate
			fewest = held
		}
	}
	if best == nil {
		return nil
	}
	l.sequence++
	best.lastServed = l.sequence
	ticket := best.tickets.Front().Value.(*Ticket[T])
	l.Release(ticket)
	l.assignSlot(ticket)
	return ticket
}

// Release frees the slot of ticket, or removes ticket from its queue. It admits no other ticket: call AdmitNext.
func (l *Limiter[T]) Release(ticket *Ticket[T]) {
	switch {
	case ticket.queued != nil:
		tickets := &l.waiting[ticket.Key].tickets
		tickets.Remove(ticket.queued)
		if tickets.Len() == 0 {
			delete(l.waiting, ticket.Key)
		}
	case ticket.admitted:
		l.inUse--
		l.held[ticket.Key]--
		if l.held[ticket.Key] == 0 {
			delete(l.held, ticket.Key)
		}
	}
	ticket.queued = nil
	ticket.admitted = false
}

// canAdmit reserves the last eighth of the slots for keys that hold fewer slots than are free, so that one key cannot
// starve the others.
func (l *Limiter[T]) canAdmit(key string) bool {
	free := l.limit - l.inUse
	return free > l.limit/8 || l.held[key] < free
}

func (l *Limiter[T]) assignSlot(ticket *Ticket[T]) {
	l.inUse++
	l.held[ticket.Key]++
	ticket.admitted = true
}
