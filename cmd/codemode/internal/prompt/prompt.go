// Package prompt displays a run's approval and elicitation prompts on the terminal.
//
// prompt.go prompts and reads the answers, and discard_*.go flush the input queue on each OS.
package prompt

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// NewTerminalAsker returns a function for run.Request.Ask, or nil if standard error is not a terminal.
// It reads the terminal itself, since standard input may hold the script.
func NewTerminalAsker() func(context.Context, run.Question) (run.Answer, error) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	in, err := os.OpenFile(device, os.O_RDWR, 0) // Windows discards input only for a writer
	if err != nil {
		return nil
	}
	return newPrompter(in, os.Stderr).ask
}

// A prompter asks one question at a time.
type prompter struct {
	mu          sync.Mutex
	in          io.Reader
	out         io.Writer
	lines       *bufio.Reader
	pendingLine chan string // non-nil while a read is in progress; the read may outlive its prompt
}

func newPrompter(in io.Reader, out io.Writer) *prompter {
	return &prompter{in: in, out: out, lines: bufio.NewReader(in)}
}

func (p *prompter) ask(ctx context.Context, q run.Question) (run.Answer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.discardTypeahead()
	if q.Elicitation != nil {
		result, err := p.elicit(ctx, q)
		return run.Answer{Elicitation: result}, err
	}
	line, err := p.readLine(ctx, q.FormatPrompt()+"\nAllow it? [o]nce, [run], [a]lways, [R]eject: ")
	return run.Answer{Decision: ParseDecision(line), AppliesToAll: true, Approver: "terminal"}, err
}

// ParseDecision returns the decision that a typed answer stands for. Anything unknown is run.Reject.
func ParseDecision(line string) run.Decision {
	switch strings.ToLower(line) {
	case "o", "once", "y", "yes":
		return run.Once
	case "run":
		return run.ForRun
	case "a", "always":
		return run.Always
	}
	return run.Reject
}

// A LineReader prints a prompt and returns the line that is typed after it.
type LineReader func(ctx context.Context, prompt string) (string, error)

// NewLineReader returns a LineReader for a terminal, which discards what was typed before each prompt.
func NewLineReader(terminal *os.File, out io.Writer) LineReader {
	p := newPrompter(terminal, out)
	return func(ctx context.Context, prompt string) (string, error) {
		p.discardTypeahead()
		return p.readLine(ctx, prompt)
	}
}

// elicit asks for each field of a server's form in turn.
func (p *prompter) elicit(ctx context.Context, q run.Question) (json.RawMessage, error) {
	message := strings.TrimSpace(rawjson.Text(rawjson.Get(q.Elicitation, "message")) + " " + truncate.EscapeInvisible(rawjson.Text(rawjson.Get(q.Elicitation, "url"))))
	line, err := p.readLine(ctx, fmt.Sprintf("%s asks: %s\nAnswer it? [y/N]: ", truncate.EscapeInvisible(q.Server), message))
	if err != nil || !strings.HasPrefix(strings.ToLower(line), "y") {
		return json.RawMessage(`{"action":"decline"}`), err
	}
	content := map[string]any{}
	for name, schema := range rawjson.Members(rawjson.Get(rawjson.Get(q.Elicitation, "requestedSchema"), "properties")) {
		line, err = p.readLine(ctx, fmt.Sprintf("%s %s: ", name, schema))
		if err != nil {
			return nil, err
		} else if rawjson.Text(rawjson.Get(schema, "type")) != "string" && rawjson.Valid([]byte(line)) {
			content[string(name)] = json.RawMessage(line)
		} else if line != "" {
			content[string(name)] = line
		}
	}
	return jsonv1.Marshal(map[string]any{"action": "accept", "content": content})
}

// discardTypeahead drops pending terminal input, so that it cannot answer a prompt that has not been displayed.
func (p *prompter) discardTypeahead() {
	terminal, isFile := p.in.(*os.File)
	if !isFile {
		return
	}
	discardInput(terminal)
	select {
	case <-p.pendingLine: // a late answer to a canceled prompt
		p.pendingLine = nil
	default:
	}
	if p.pendingLine == nil {
		p.lines.Reset(terminal)
	}
}

func (p *prompter) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(p.out, truncate.SanitizeForTerminal(prompt))
	if p.pendingLine == nil {
		p.pendingLine = make(chan string, 1)
		go func(done chan<- string) {
			line, _ := p.lines.ReadString('\n')
			done <- strings.TrimSpace(line)
		}(p.pendingLine)
	}
	select {
	case line := <-p.pendingLine:
		p.pendingLine = nil
		return line, nil
	case <-ctx.Done():
		fmt.Fprintln(p.out)
		return "", ctx.Err()
	}
}
