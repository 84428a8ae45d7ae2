package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/truncate"
)

const (
	progressInterval = time.Second
	defaultWidth     = 80
	eraseLine        = "\r\x1b[K"
)

// A progressLine shows the elapsed time and the latest update of a run on one line of standard error.
type progressLine struct {
	started time.Time

	mu         sync.Mutex
	timer      *time.Timer
	message    string
	pauseCount int
	isVisible  bool
}

// showProgress reports the progress of request until stop is called, if standard error is a terminal.
func showProgress(request *codemode.Request) (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	line := &progressLine{started: time.Now()}
	request.Progress = line.setMessage
	if ask := request.Ask; ask != nil {
		request.Ask = func(ctx context.Context, question codemode.Question) (codemode.Answer, error) {
			line.addPauses(1)
			defer line.addPauses(-1)
			return ask(ctx, question)
		}
	}
	line.mu.Lock() // draw reads timer.
	defer line.mu.Unlock()
	line.timer = time.AfterFunc(progressInterval, line.draw)
	return func() {
		line.addPauses(1)
		line.timer.Stop()
	}
}

func (l *progressLine) setMessage(_ float64, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.message = ": " + message
}

// addPauses erases the line. It stays hidden while the count of pauses is positive.
func (l *progressLine) addPauses(delta int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pauseCount += delta
	if l.isVisible {
		fmt.Fprint(os.Stderr, eraseLine)
		l.isVisible = false
	}
}

func (l *progressLine) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer.Reset(progressInterval)
	if l.pauseCount > 0 {
		return
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width <= 0 {
		width = defaultWidth
	}
	text := fmt.Sprintf("Running for %v%s", time.Since(l.started).Round(time.Second), l.message)
	fmt.Fprint(os.Stderr, eraseLine+truncate.Prefix(truncate.EscapeInvisible(text), width-1))
	l.isVisible = true
}
