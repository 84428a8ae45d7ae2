package worker

import (
	"bufio"
	"bytes"
	"testing"
)

func FuzzFrame(f *testing.F) {
	f.Add([]byte("fx"), []byte(`{"n":1}`), uint16(7))
	f.Add([]byte{7, 1, 0, 0, 0, 4, 0, 0, 0, 255, 255, 255, 255}, []byte{}, uint16(0))
	f.Fuzz(func(t *testing.T, first, last []byte, id uint16) {
		// A worker's bytes are not trusted: any of them must read as a frame or an error.
		if arbitrary, err := readFrame(bufio.NewReader(bytes.NewReader(first)), 1<<10); err == nil && len(arbitrary.readPart())+len(arbitrary.getLastPart()) > len(first) {
			t.Fatal("the frame is longer than the input")
		}
		data := append(appendFrame(nil, kindCall, int(id), len(last), first), last...)
		got, err := readFrame(bufio.NewReader(bytes.NewReader(data)), 1<<30)
		if err != nil || got.kind != kindCall || got.id != int(id) || !bytes.Equal(got.readPart(), first) || !bytes.Equal(got.getLastPart(), last) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
