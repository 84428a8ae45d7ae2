package linereader

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

// A randomChunkReader returns its data in chunks of random size.
type randomChunkReader struct {
	data   []byte
	random *rand.Rand
}

func (t *randomChunkReader) Read(buffer []byte) (int, error) {
	if len(t.data) == 0 {
		return 0, io.EOF
	}
	n := copy(buffer[:min(len(buffer), 1+t.random.IntN(1<<t.random.IntN(17)))], t.data)
	t.data = t.data[n:]
	return n, nil
}

func TestNextIsIndependentOfChunkSize(t *testing.T) {
	const limit = 40_000
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var expected []string
		for i := range 20 {
			expected = append(expected, fmt.Sprint(i, strings.Repeat("x", random.IntN(1<<random.IntN(18))), i))
		}
		expected = append(expected, strings.Repeat("y", limit), strings.Repeat("z", limit+1))
		lines := Reader{Source: &randomChunkReader{[]byte(strings.Join(expected, "\r\n")), random}, Limit: limit}
		for i, text := range expected {
			l, err := lines.Next()
			isComplete := l.Head == nil && string(l.Data) == text
			isTruncated := l.Head != nil && strings.HasPrefix(text, string(l.Head)) && strings.HasSuffix(text, string(l.Data)) && len(l.Data) > 100
			if (err != nil) != (i == len(expected)-1) || !isComplete && !isTruncated || isComplete != (len(text) <= limit) {
				t.Fatalf("seed %d, line %d of %d bytes: got %d and %d bytes, %v", seed, i, len(text), len(l.Head), len(l.Data), err)
			}
		}
		if size := cap(lines.buffer); size > 2*limit {
			t.Fatalf("seed %d: the buffer grew to %d", seed, size)
		}
	}
}
