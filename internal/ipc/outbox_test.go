package ipc

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestOutboxPreservesOrderWithoutBlocking(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	outbox := NewOutbox(writer)
	r := rand.New(rand.NewPCG(1, 1))
	defer outbox.Close()
	var expected []byte
	for i := range 300 {
		part := bytes.Repeat([]byte{byte(i)}, []int{0, 1, 100, MaxCopySize + 1, 100_000}[r.IntN(5)])
		expected = append(append(expected, part...), '\n')
		outbox.Add(part, []byte{'\n'})
		if r.IntN(3) == 0 {
			outbox.Flush()
		}
	}
	outbox.Flush()
	if backlog, _ := outbox.Backlog(); backlog < len(expected)-largeCapacity {
		t.Errorf("a backlog of %d with %d bytes unread", backlog, len(expected))
	}
	got := make([]byte, len(expected))
	if _, err := io.ReadFull(reader, got); err != nil || !bytes.Equal(got, expected) {
		t.Errorf("the bytes differ: %v", err)
	}
}
