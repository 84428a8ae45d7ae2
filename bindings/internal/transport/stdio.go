package transport

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/codemode/codemode/bindings/internal/process"
	"github.com/codemode/codemode/internal/ipc"
	"github.com/codemode/codemode/internal/ipc/linereader"
)

const (
	// exitDrainTimeout limits how long stdout is read after exit, when a descendant still holds the pipe.
	exitDrainTimeout = 500 * time.Millisecond
	// assumedStartupTime is when a server is assumed to have read stdin, on systems that cannot report that.
	assumedStartupTime = 8 * time.Second

	// Send fails if over stallSize bytes are queued and the server has read nothing for stallTimeout.
	stallTimeout = 10 * time.Second
	stallSize    = 1 << 20
)

// Stdio is a connection to a child process, with one message on each line.
type Stdio struct {
	process *process.Process
	started time.Time
	outbox  *ipc.Outbox
	tasks   sync.WaitGroup
}

// StartStdio runs command. A response whose result exceeds limit bytes fails its request.
func StartStdio(command process.Command, limit int, receiver Receiver) (*Stdio, error) {
	p, err := process.Start(command)
	if err != nil {
		return nil, err
	}
	s := &Stdio{process: p, started: time.Now(), outbox: ipc.NewOutbox(p.Stdin)}
	ended := make(chan struct{})
	s.tasks.Go(func() {
		defer close(ended)
		s.readMessages(limit, receiver)
	})
	s.tasks.Go(func() {
		select {
		case <-ended:
		case <-p.Exited():
			select {
			case <-ended:
			case <-time.After(exitDrainTimeout):
			}
		}
		status := p.WaitExitStatus()
		if status != "" {
			receiver.ReportDisconnect(fmt.Errorf("its process ended (%s)", status))
		} else {
			receiver.ReportDisconnect(errors.New("it closed its output"))
		}
	})
	return s, nil
}

// readMessages delivers each line of stdout until a read fails.
func (s *Stdio) readMessages(limit int, receiver Receiver) {
	in := linereader.Reader{Source: ipc.NewReader(s.process.Stdout), Limit: limit + maxEnvelopeSize, OnGrow: sync.OnceFunc(func() { ipc.EnlargePipe(s.process.Stdout) })}
	for burst := false; ; {
		l, err := in.Next()
		more := in.Buffered()
		deliverLine(receiver, l, more, 0)
		if burst && !more {
			receiver.EndBurst()
		}
		burst = more
		if err != nil {
			return
		}
	}
}

// Send implements Conn.
func (s *Stdio) Send(message Outgoing) error {
	if bytes, stalled := s.outbox.Backlog(); bytes > stallSize && stalled > stallTimeout {
		return errors.New("it has stopped reading its input")
	}
	s.outbox.Add(message.Body, []byte("\n"))
	return nil
}

// Flush implements Conn.
func (s *Stdio) Flush() { s.outbox.Flush() }

// Abandon implements Conn.
func (s *Stdio) Abandon(int64) {}

// Close implements Conn.
func (s *Stdio) Close() {
	s.process.Stop()
	s.outbox.Close()
	s.tasks.Wait()
}

// HasReadInput reports whether the server has read all of its stdin. That distinguishes an unresponsive server from
// one that is still starting.
func (s *Stdio) HasReadInput() bool {
	if empty, known := ipc.IsPipeEmpty(s.process.Stdin); known {
		return empty
	}
	return time.Since(s.started) > assumedStartupTime
}

// Stderr returns the end of the server's standard error.
func (s *Stdio) Stderr() string { return s.process.Stderr() }
