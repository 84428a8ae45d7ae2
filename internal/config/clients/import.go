package clients

import "github.com/codemode/codemode/internal/config"

// ImportResult describes the changes that Import made.
type ImportResult struct {
	Path     string // of codemode's configuration file
	Servers  []ImportedServer
	Warnings []string

	source      *Source
	destination *Destination
}

// Import adds the servers in the file at clientPath to the configuration at path, which is resolved as by Load and
// created if absent. It does not modify the client's file.
func Import(path, clientPath string) (*ImportResult, error) {
	source, err := ReadSource(clientPath)
	if err != nil {
		return nil, err
	}
	f := source.file
	if f.format.warnOnImport != nil {
		f.format.warnOnImport(f)
	}
	for _, e := range f.Entries {
		if reason := f.keepReasons[e]; reason != "" {
			f.Warnf(e.Source, "is best left in the client: %s", reason)
		}
	}
	destination, err := OpenDestination(path)
	if err != nil {
		return nil, err
	}
	servers, err := destination.Add(source, f.ListServerNames())
	if err != nil {
		return nil, err
	}
	return &ImportResult{Path: destination.Path, Servers: servers, Warnings: f.Warnings, source: source, destination: destination}, destination.Save()
}

// FormatClientEntry returns the text that replaces the servers in the client's file and starts program, codemode's path.
func (r *ImportResult) FormatClientEntry(program string) string {
	command := launchCommand{program: program, args: []string{"serve"}}
	if r.Path != config.DefaultPath() {
		command.args = append(command.args, "--config", r.Path)
	}
	isExcluded := func(e *config.Entry) bool { return e.Disabled || e.Sandboxed }
	entry := r.source.buildEntry(r.destination, newObject(), command, isExcluded)
	return r.source.formatSection(entry)
}
