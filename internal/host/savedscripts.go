package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/savedscript"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// savedScriptNamespace is the name of the saved scripts under tools.
const savedScriptNamespace = "scripts"

// getSavedScriptServer returns "" if there are no saved scripts, in which case an MCP server may have their name.
func (h *Host) getSavedScriptServer() string {
	if h.options.ScriptDirectory == "" {
		return ""
	}
	return savedScriptNamespace
}

// A savedScriptSource is the bindings.Source of the scripts in Options.ScriptDirectory.
type savedScriptSource struct {
	bindings.InProcess
	host         *Host
	directory    *savedscript.Directory
	stopWatching func()
}

// newSavedScriptSource reads the directory, and calls onChange whenever its scripts change.
func newSavedScriptSource(h *Host, onChange func()) (*savedScriptSource, error) {
	directory, err := savedscript.Open(h.options.ScriptDirectory, h.limits, h.log)
	if err != nil {
		return nil, err
	}
	s := &savedScriptSource{host: h, directory: directory, stopWatching: directory.Watch(onChange)}
	s.MaxConcurrentCalls = h.limits.CallsPerServer
	return s, nil
}

// Servers implements bindings.Source.
func (s *savedScriptSource) Servers() []catalog.Server {
	return []catalog.Server{{Name: savedScriptNamespace, Identity: s.host.options.ScriptDirectory, Tools: s.directory.Tools(), IsInProcess: true, ListMayChange: true}}
}

// Start implements bindings.Source.
func (s *savedScriptSource) Start(invocations ...*bindings.Invocation) {
	s.Go(s.invoke, invocations...)
}

// Close implements bindings.Source.
func (s *savedScriptSource) Close() {
	s.stopWatching()
	s.InProcess.Close()
}

// invoke runs a script. Its error has all the text that a model would have read: the line, the logs and the calls already made.
func (s *savedScriptSource) invoke(invocation *bindings.Invocation) bindings.Result {
	code, err := s.directory.ReadScript(invocation.Tool)
	if err != nil {
		return bindings.Result{Err: err, IsToolError: true}
	}
	record, err := s.host.executeSavedScript(invocation.Run, invocation.Tool, code, invocation.Input, invocation.Trace)
	if err != nil {
		return bindings.Result{Err: err, IsToolError: true}
	}
	media := slices.DeleteFunc(slices.Clone(record.Content), func(block run.Block) bool { return block.Type == "text" })
	if record.Failed() {
		return bindings.Result{Err: errors.New(record.Text()), IsToolError: true, Media: media}
	}
	return bindings.Result{Value: record.Outcome.JSON(), Media: media, Notice: s.formatNotice(invocation.Tool, record)}
}

// formatNotice returns the logs and warnings of a script that succeeded, or "" if it has none.
func (s *savedScriptSource) formatNotice(name string, record *run.Record) string {
	var joined strings.Builder
	for _, block := range record.Content[1:] {
		joined.WriteString(block.Text + "\n")
	}
	text := truncate.Text(strings.TrimSpace(joined.String()), int(s.host.limits.Logs)/2)
	if text == "" {
		return ""
	}
	path := "tools." + savedScriptNamespace + "." + name
	if entry := s.host.toolSets.getBase().Snapshot().Lookup(savedScriptNamespace, name); entry != nil {
		path = entry.Path
	}
	return "From " + path + ":\n" + text
}
