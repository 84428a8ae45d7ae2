package upstream

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	noTTL = time.Duration(-1)

	// Most servers send a ttlMs of 0, the SDKs' default. Fetching the list before every call would double its latency.
	zeroTTLLifetime           = time.Second
	zeroTTLLifetimeWithEvents = time.Minute // if the server announces changes

	// expiredListTimeout is how long a call or a search waits for a new list before it uses the expired one.
	expiredListTimeout = 2 * time.Second
)

// parseTTL returns the ttlMs of a result, or noTTL.
func parseTTL(result []byte) time.Duration {
	milliseconds, err := strconv.ParseFloat(string(rawjson.Get(result, "ttlMs")), 64)
	if err != nil {
		return noTTL
	}
	return time.Duration(min(max(milliseconds, 0), float64(maxToolListAge.Milliseconds())) * float64(time.Millisecond))
}

// setToolsExpiry records when the list that c has just fetched expires.
func (c *connection) setToolsExpiry(ttl time.Duration) {
	switch {
	case ttl == noTTL:
		c.server.toolsExpiry.Store(nil)
		return
	case ttl == 0 && c.announcesToolChanges():
		ttl = zeroTTLLifetimeWithEvents
	case ttl == 0:
		ttl = zeroTTLLifetime
	}
	c.server.toolsExpiry.Store(new(time.Now().Add(max(ttl, minRefreshInterval))))
}

func (s *server) hasExpiredTools() bool {
	expiry := s.toolsExpiry.Load()
	return expiry != nil && time.Now().After(*expiry)
}

// RefreshExpired implements bindings.ExpiringSource. It starts no server.
func (p *Pool) RefreshExpired(ctx context.Context) {
	var refreshes []<-chan struct{}
	for _, s := range p.servers {
		if s.hasExpiredTools() {
			refreshes = append(refreshes, s.startExpiredRefresh())
		}
	}
	awaitRefreshes(ctx, refreshes...)
}

func awaitRefreshes(ctx context.Context, refreshes ...<-chan struct{}) {
	if len(refreshes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, expiredListTimeout)
	defer cancel()
	for _, ended := range refreshes {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

// startExpiredRefresh fetches the list of each connected instance, unless that is in progress. It returns a channel
// that is closed afterwards. It acquires s.mu.
func (s *server) startExpiredRefresh() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expiredRefresh != nil {
		return s.expiredRefresh
	}
	var connections []*connection
	for _, i := range s.listInstances() {
		if i.connection != nil {
			connections = append(connections, i.connection)
		}
	}
	ended := make(chan struct{})
	if len(connections) == 0 {
		close(ended)
		return ended
	}
	s.expiredRefresh = ended
	startTime := time.Now()
	s.pool.tasks.Go(func() {
		defer close(ended)
		for _, c := range connections {
			if err := s.fetchTools(c.ctx, c, startTime); err != nil && c.ctx.Err() == nil {
				s.log(slog.LevelWarn, "kept the expired tool list", "error", s.wrapError(err))
				s.toolsExpiry.Store(new(time.Now().Add(expiredListTimeout + time.Since(startTime))))
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.expiredRefresh = nil
	})
	return ended
}
