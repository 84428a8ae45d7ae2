package fairlimit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLimitAndPerKeyOrderHold(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		limiter := New[int64](1 + random.IntN(40))
		last := map[string]int64{}
		var open []*Ticket[int64]
		checkAdmission := func(ticket *Ticket[int64]) {
			if limiter.inUse > limiter.limit || ticket.Value <= last[ticket.Key] {
				t.Fatalf("seed %d: ticket %d came after %d, with %d of %d slots taken", seed, ticket.Value, last[ticket.Key], limiter.inUse, limiter.limit)
			}
			last[ticket.Key] = ticket.Value
		}
		for step := int64(1); step < 500 || len(open) > 0; step++ {
			if step < 500 && (len(open) == 0 || random.IntN(5) < 3) {
				ticket := &Ticket[int64]{Key: fmt.Sprint(random.IntN(4)), Value: step}
				open = append(open, ticket)
				acquired := limiter.Acquire(ticket)
				if acquired {
					checkAdmission(ticket)
				}
			} else {
				i := random.IntN(len(open))
				limiter.Release(open[i])
				open = slices.Delete(open, i, i+1)
			}
			for ticket := limiter.AdmitNext(); ticket != nil; ticket = limiter.AdmitNext() {
				checkAdmission(ticket)
			}
			for key := range limiter.waiting {
				if limiter.held[key] == 0 && limiter.inUse < limiter.limit {
					t.Fatalf("seed %d: key %s has nothing while a slot is free", seed, key)
				}
			}
		}
		if limiter.inUse+len(limiter.held)+len(limiter.waiting) != 0 {
			t.Fatalf("seed %d: %+v is left", seed, limiter)
		}
	}
}

func TestKeysAlternateOnOneSlot(t *testing.T) {
	limiter := New[int64](1)
	order := ""
	holder := &Ticket[int64]{Key: "a"}
	limiter.Acquire(holder)
	for _, key := range "aaaabbbb" {
		limiter.Acquire(&Ticket[int64]{Key: string(key)})
	}
	for limiter.Release(holder); len(limiter.waiting) > 0; limiter.Release(holder) {
		holder = limiter.AdmitNext()
		order += holder.Key
	}
	if order != "abababab" && order != "babababa" {
		t.Errorf("the order is %s", order)
	}
}
