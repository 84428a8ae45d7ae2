package process

import (
	"bytes"
	"sync"
)

const tailSize = 8 << 10

// A tailBuffer keeps at least the last tailSize bytes that were written to it.
type tailBuffer struct {
	mu        sync.Mutex
	data      []byte
	truncated bool
}

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	if len(t.data) > 2*tailSize {
		t.data = append(t.data[:0], t.data[len(t.data)-tailSize:]...)
		t.truncated = true
	}
	return len(data), nil
}

// String returns the buffered text. It omits a truncated first word, since a partial secret could not be redacted.
func (t *tailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	data := t.data
	if t.truncated {
		data = bytes.TrimLeftFunc(data, func(r rune) bool { return r > ' ' })
	}
	return string(bytes.TrimSpace(data))
}
