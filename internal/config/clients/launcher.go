package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/document"
)

// This file builds the launcher: the entry in a client's file that starts codemode.

// LauncherName is the name of a new launcher.
const LauncherName = "codemode"

// A launchCommand starts codemode.
type launchCommand struct {
	program     string
	args        []string
	toolTimeout time.Duration // if the entry sets one
	variables   []string      // names of the environment variables that codemode and its servers need
}

// GetLauncherPath returns the key path of the file's launcher, or of the one that SetLauncher would add.
func (s *Source) GetLauncherPath() []string {
	if s.launcher != nil {
		return s.launcher.Source.ListKeys()
	}
	return append(s.getSection(), LauncherName)
}

// GetLauncherCommand returns the program and arguments of the file's launcher, or nil if it has none.
func (s *Source) GetLauncherCommand() []string {
	if s.launcher == nil {
		return nil
	}
	return append([]string{s.launcher.Command}, s.launcher.Args...)
}

func (s *Source) getSection() []string {
	if s.file.format.getSection != nil {
		return s.file.format.getSection(s.file)
	}
	return []string{"mcpServers"}
}

// SetLauncher returns the client's file with a launcher that serves destination, in place of the servers in moved.
// An existing launcher keeps its program, its other flags and its other keys.
func (s *Source) SetLauncher(destination *Destination, program string, moved []string) (*document.Document, error) {
	entry := newObject()
	command := launchCommand{program: program, args: []string{"serve", "--config", destination.Path}}
	keyPath := s.GetLauncherPath()
	existing := s.file.Find(keyPath...)
	if s.launcher != nil {
		if err := s.checkLauncher(destination); err != nil {
			return nil, err
		}
		entry = cloneValue(existing)
		untranslated := newFile(s.file.Document).AddEntries([]*document.Value{existing})[0]
		command = launchCommand{program: untranslated.Command, args: removeFlag(untranslated.Args, "--exclude")}
		command.toolTimeout = time.Duration(untranslated.Timeout.Execution) * time.Millisecond
	} else if existing != nil {
		return nil, fmt.Errorf("%s: another server is named %s. Rename it", s.file.FormatPosition(existing), LauncherName)
	}
	entry = s.buildEntry(destination, entry, command, func(e *config.Entry) bool { return !slices.Contains(moved, e.Name) })
	edited := s.file.Document
	var err error
	if !entry.Equal(existing) {
		edited, err = edited.SetText(keyPath, s.formatEntry(keyPath, entry))
	}
	for _, e := range s.file.Entries {
		if err == nil && slices.Contains(moved, e.Name) {
			edited, err = edited.Remove(e.Source.ListKeys())
		}
	}
	return edited, err
}

// checkLauncher returns an error unless the existing launcher serves destination.
func (s *Source) checkLauncher(destination *Destination) error {
	e := s.launcher
	position := s.file.FormatPosition(e.Source)
	if !slices.Contains(e.Args, "serve") {
		return fmt.Errorf("%s: the entry %s does not run `codemode serve` directly. Remove it", position, e.Name)
	}
	path := cmp.Or(findFlagValue(e.Args, "--config"), e.Env["CODEMODE_CONFIG"], config.DefaultPath())
	if filepath.Clean(config.ExpandHome(path)) != destination.Path {
		return fmt.Errorf("%s: the entry %s serves %s. Pass that file as --config", position, e.Name, path)
	}
	return nil
}

// buildEntry completes command, and writes it into entry. The client must not reach the servers that isExcluded
// selects through codemode, where another client's import may have put them.
func (s *Source) buildEntry(destination *Destination, entry *document.Value, command launchCommand, isExcluded func(*config.Entry) bool) *document.Value {
	f := s.file
	if yield := f.getYield(command); yield > 0 && findFlagValue(command.args, "--yield") == "" {
		command.args = append(command.args, "--yield", strconv.FormatInt(yield.Milliseconds(), 10))
	}
	command.variables = slices.Clone(f.forwardedVariables)
	for _, e := range destination.file.Entries {
		matchesExcluded := func(other *config.Entry) bool { return isExcluded(other) && other.HasSameConnection(e) }
		matchesIncluded := func(other *config.Entry) bool {
			return !isExcluded(other) && other.HasSameConnection(e) && other.Name == e.Name
		}
		switch {
		case e.Disabled:
		case !e.Sandboxed && slices.ContainsFunc(f.Entries, matchesExcluded) && !slices.ContainsFunc(f.Entries, matchesIncluded):
			command.args = append(command.args, "--exclude", e.Name)
		default:
			command.variables = append(command.variables, e.ListVariables()...)
		}
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if os.Getenv(name) != "" {
			command.variables = append(command.variables, name)
		}
	}
	slices.Sort(command.variables)
	command.variables = slices.Compact(command.variables)
	writeEntry := f.format.writeEntry
	if writeEntry == nil {
		writeEntry = writeCommonEntry
	}
	writeEntry(f, entry, command)
	return entry
}

// getYield returns the yield time for the client that owns f, or 0 if its tool timeout is unknown.
func (f *file) getYield(command launchCommand) time.Duration {
	switch a := f.findApplication(); {
	case command.toolTimeout > 0:
		return fitYield(command.toolTimeout)
	case a == nil:
		return 0
	case a.getYield != nil:
		return a.getYield(f)
	}
	return defaultYield
}

func writeCommonEntry(f *file, entry *document.Value, command launchCommand) {
	setCommand(entry, command)
	if a := f.findApplication(); a != nil && a.formatVariable != nil {
		for _, name := range command.variables {
			setVariable(entry, name, a.formatVariable(name))
		}
	}
}

func setCommand(entry *document.Value, command launchCommand) {
	setMember(entry, "command", newString(command.program))
	setMember(entry, "args", newArray(command.args...))
}

func setVariable(entry *document.Value, name, text string) {
	setDefault(setDefault(entry, "env", newObject()), name, newString(text))
}

// findFlagValue returns the value of flag in args, or "".
func findFlagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, hasValue := strings.CutPrefix(arg, flag+"="); hasValue {
			return value
		} else if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// removeFlag returns args without each `flag VALUE`. It keeps `flag=VALUE`, which only a user writes.
func removeFlag(args []string, flag string) (rest []string) {
	for i, arg := range args {
		if arg != flag && (i == 0 || args[i-1] != flag) {
			rest = append(rest, arg)
		}
	}
	return rest
}

// formatEntry returns entry in the form that document.Document.SetText accepts.
func (s *Source) formatEntry(keyPath []string, entry *document.Value) string {
	if !s.file.IsTOML {
		return formatValue(entry, ": ")
	}
	text := document.FormatTOMLHeader(keyPath)
	for _, member := range entry.Children {
		text += "\n" + document.FormatTOMLKey(member.Key) + " = " + formatValue(member, " = ")
	}
	return text
}

// formatSection returns entry with the keys that enclose it in the client's file.
func (s *Source) formatSection(entry *document.Value) string {
	section := s.getSection()
	text := s.formatEntry(append(slices.Clip(section), LauncherName), entry)
	if s.file.IsTOML {
		return text
	}
	text = quoteString(LauncherName) + ": " + text
	if len(section) > 0 {
		text = "\n  " + text + "\n"
	}
	for _, key := range slices.Backward(section) {
		text = quoteString(key) + ": {" + text + "}"
	}
	return text
}
