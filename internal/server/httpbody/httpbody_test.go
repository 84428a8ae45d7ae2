package httpbody

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// A singleConnListener accepts one connection and then reports that it is closed.
type singleConnListener struct {
	net.Listener
	conn net.Conn
}

func (l *singleConnListener) Accept() (conn net.Conn, err error) {
	conn = l.conn
	l.conn = nil
	if conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func (*singleConnListener) Close() error { return nil }

func TestWriteTimesOutOnlyForStalledReader(t *testing.T) {
	for name, write := range map[string]func(http.ResponseWriter, []byte) error{"Write": Write, "WriteEvents": WriteEvents} {
		for chunkCount, expected := range map[int]error{1: os.ErrDeadlineExceeded, 8: nil} {
			synctest.Test(t, func(t *testing.T) {
				client, server := net.Pipe()
				defer client.Close()
				result := make(chan error, 1)
				_ = http.Serve(&singleConnListener{conn: server}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Connection", "close")
					result <- write(w, make([]byte, 4*chunkSize))
				}))
				_, _ = io.WriteString(client, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
				for range chunkCount {
					_, _ = io.CopyN(io.Discard, client, chunkSize)
					time.Sleep(transferTimeout / 3)
				}
				if err := <-result; !errors.Is(err, expected) {
					t.Errorf("%s with %d chunks read: error = %v, expected %v", name, chunkCount, err, expected)
				}
			})
		}
	}
}
