package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/term"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/run"
)

// printWarning prints message on standard error, sanitized because it may contain text from scripts and servers.
func printWarning(message string) {
	fmt.Fprintln(os.Stderr, "codemode: "+truncate.SanitizeForTerminal(message))
}

// sandboxWarningHandler is the host's slog.Handler in commands without a log. It prints only the warning that a worker
// is not sandboxed, which the host reports in no other way.
type sandboxWarningHandler struct{}

func (sandboxWarningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level == slog.LevelWarn
}
func (l sandboxWarningHandler) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l sandboxWarningHandler) WithGroup(string) slog.Handler      { return l }

func (sandboxWarningHandler) Handle(_ context.Context, record slog.Record) error {
	if record.Message == worker.SandboxWarning {
		for cause := range record.Attrs {
			printWarning(record.Message + ": " + cause.Value.String())
		}
	}
	return nil
}

// printLine prints text on standard output, sanitized if the output is a terminal.
func printLine(text string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = truncate.SanitizeForTerminal(text)
	}
	_, err := fmt.Println(text)
	return err
}

// printTextOrFail returns err if it is not nil, and otherwise prints text.
func printTextOrFail(text string, err error) error {
	if err != nil {
		return err
	}
	return printLine(strings.TrimSuffix(text, "\n"))
}

func printJSON(value any) error {
	var out strings.Builder
	encoder := jsonv1.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return printTextOrFail(out.String(), err)
}

func printResult(result *codemode.Result, asJSON bool) (err error) {
	rest := result.Content
	switch {
	case asJSON:
		rest = nil
		err = printJSON(buildResultJSON(result))
	case !result.Failed():
		err = printLine(rest[0].Text)
		rest = rest[1:]
	}
	for _, block := range rest {
		if block.Type != "text" {
			block.Text = fmt.Sprintf("[%s, %d bytes; --json includes its data]", block.MIMEType, len(block.Data))
		}
		fmt.Fprintln(os.Stderr, truncate.SanitizeForTerminal(block.Text))
	}
	if err == nil && result.Failed() {
		return errFailed
	}
	return err
}

func buildResultJSON(result *codemode.Result) any {
	type call struct {
		Tool  string          `json:"tool"`
		Input json.RawMessage `json:"input"`
		Error string          `json:"error,omitempty"`
		Bytes int             `json:"bytes"`
		Ms    float64         `json:"ms"`

		Reused bool `json:"reused,omitempty"`
	}
	type media struct {
		MIMEType string `json:"mimeType"`
		Data     []byte `json:"data"`
	}
	out := struct {
		OK    bool            `json:"ok"`
		Value json.RawMessage `json:"value"`
		Error string          `json:"error,omitempty"`
		Line  int             `json:"line,omitempty"`
		Logs  []string        `json:"logs"`
		Notes []string        `json:"notes,omitempty"`
		Calls []call          `json:"calls"`
		Media []media         `json:"media,omitempty"`

		Resume string `json:"resume,omitempty"` // the value for --resume
	}{OK: !result.Failed(), Value: result.Outcome.JSON(), Logs: append([]string{}, result.Outcome.Logs...), Calls: []call{}}
	if result.Failed() {
		out.Error = result.Content[0].Text
		out.Line = result.Outcome.Failure.Line
	}
	if result.Resumable {
		out.Resume = result.ID
	}
	for _, block := range result.Content[1+min(len(out.Logs), 1):] {
		if block.Type == "text" {
			out.Notes = append(out.Notes, block.Text)
		} else {
			out.Media = append(out.Media, media{block.MIMEType, block.Data})
		}
	}
	for _, c := range result.Calls {
		entry := call{Tool: c.Name(), Input: c.Input, Bytes: c.Size, Reused: c.Reused, Ms: float64(c.Ended.Sub(c.Started).Microseconds()) / 1000}
		if c.Reply.Kind == run.ReplyError {
			entry.Error = string(c.Reply.Data)
		}
		out.Calls = append(out.Calls, entry)
	}
	return out
}
