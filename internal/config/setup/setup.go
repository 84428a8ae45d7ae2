// Package setup moves the servers of the installed MCP clients behind codemode, and moves them back.
//
// setup.go plans and applies the move, undo.go reverts it, and record.go stores the backups that undo.go reads.
package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/clients"
	"github.com/codemode/codemode/internal/config/document"
)

// Options select the files to change.
type Options struct {
	ConfigPath  string   // codemode's file, as config.ResolvePath takes it
	Program     string   // the path with which a client starts codemode
	ClientPaths []string // absolute; by default, the user-level files of the installed clients
}

// A Plan lists the changes to codemode's file and to the clients' files.
type Plan struct {
	ConfigPath string
	Clients    []*Client

	options     Options
	destination *clients.Destination
}

// A Client is one client's file.
type Client struct {
	Name       string
	Path       string
	Servers    []*Server
	Launcher   string // the command of the entry that is added or updated, or "" if the file does not change
	BackupPath string // set once the file is written
	Warnings   []string
	Err        error // why the file is left as it is

	source *clients.Source
	edited *document.Document
}

// A Server is one of a client's servers.
type Server struct {
	Name       string
	KeepReason string                  // why it stays in the client, and what to do; "" if it moves
	Imported   *clients.ImportedServer // nil unless it is added to codemode's file, or is there already

	value      *document.Value
	needsLogin bool
}

// A CheckFunc starts the servers of c, and returns their states.
type CheckFunc func(ctx context.Context, c *config.Config, servers []upstream.Config) []bindings.Status

// NewPlan returns the changes that Apply makes if every server starts. It starts no server and writes no file.
func NewPlan(options Options) (*Plan, error) {
	return buildPlan(options, func(*Client, *Server) {})
}

// buildPlan reads all files. reviewServer can set the KeepReason of a server that would move.
func buildPlan(options Options, reviewServer func(*Client, *Server)) (*Plan, error) {
	destination, err := clients.OpenDestination(options.ConfigPath)
	if err != nil {
		return nil, err
	}
	p := &Plan{ConfigPath: destination.Path, options: options, destination: destination}
	paths := options.ClientPaths
	if len(paths) == 0 {
		paths = clients.FindUserFiles()
	}
	for _, path := range paths {
		c := readClient(path)
		for _, server := range c.Servers {
			if server.KeepReason == "" {
				reviewServer(c, server)
			}
		}
		if err := p.importServers(c); err != nil {
			return nil, err
		}
		p.Clients = append(p.Clients, c)
	}
	// A launcher depends on the servers of every client, so the launchers come last.
	for _, c := range p.Clients {
		p.editClient(c)
	}
	p.Clients = slices.DeleteFunc(p.Clients, func(c *Client) bool { return c.Err == nil && c.Servers == nil && c.edited == nil })
	return p, nil
}

func readClient(path string) *Client {
	c := &Client{Path: path}
	parsed, err := clients.ReadOptionalDocument(path)
	if parsed != nil && err == nil {
		c.source, err = clients.NewSource(parsed)
	}
	c.Err = err
	if c.source == nil {
		return c
	}
	c.Name = c.source.GetClientName()
	for _, server := range c.source.ListServers() {
		reason := server.KeepReason
		switch {
		case server.Disabled:
			reason = "it is disabled"
		case server.IsNested:
			reason = "it belongs to one project. To use it through codemode in every project, run `codemode import` on this file"
		}
		c.Servers = append(c.Servers, &Server{Name: server.Name, KeepReason: reason, value: server.Value})
	}
	return c
}

// listMoved returns the names of the servers that leave the client.
func (c *Client) listMoved() (names []string) {
	for _, server := range c.Servers {
		if server.KeepReason == "" {
			names = append(names, server.Name)
		}
	}
	return names
}

// importServers adds the servers of c to codemode's file, unless the client could not use them there.
func (p *Plan) importServers(c *Client) error {
	names := c.listMoved()
	if names != nil {
		c.Err = p.checkClient(c)
	}
	for _, server := range c.Servers {
		if server.needsLogin { // `codemode login` takes only a configured server
			names = append(names, server.Name)
		}
	}
	if c.Err != nil || names == nil {
		return nil //nolint:nilerr // the plan reports c.Err, and continues with the other clients
	}
	imported, err := p.destination.Add(c.source, names)
	for i, result := range imported {
		server := c.findServer(result.Name)
		server.Imported = &imported[i]
		if server.needsLogin {
			server.KeepReason = fmt.Sprintf("it needs a login. Run `%s`, and then setup again", p.formatLoginCommand(result.ImportedName))
		}
	}
	c.Warnings = c.source.Document().Warnings
	return err
}

func (p *Plan) formatLoginCommand(server string) string {
	words := []string{"codemode", "login", server}
	if p.options.ConfigPath != "" {
		words = append(words, "--config", p.ConfigPath)
	}
	return FormatCommand(words)
}

// FormatCommand joins words, and quotes each one that a POSIX shell would interpret.
func FormatCommand(words []string) string {
	isSpecial := func(r rune) bool {
		isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !isAlphanumeric && !strings.ContainsRune("_-./:@=", r) && r != filepath.Separator
	}
	quoted := slices.Clone(words)
	for i, word := range quoted {
		if word == "" || strings.ContainsFunc(word, isSpecial) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func (c *Client) findServer(name string) *Server {
	if i := slices.IndexFunc(c.Servers, func(server *Server) bool { return server.Name == name }); i >= 0 {
		return c.Servers[i]
	}
	return nil
}

// checkClient returns an error if the file cannot be changed, or if the client would not use the launcher.
func (p *Plan) checkClient(c *Client) error {
	if err := checkWritable(c.Path); err != nil {
		return err
	}
	edited, err := c.source.SetLauncher(p.destination, p.options.Program, c.listMoved())
	if err != nil {
		return err
	}
	result, err := clients.NewSource(edited)
	if err != nil {
		return err
	}
	if result.BlocksCodemode() {
		return errors.New("the client's settings would block the server codemode or its tool execute. Allow them, and run setup again")
	}
	return nil
}

func (p *Plan) editClient(c *Client) {
	moved := c.listMoved()
	// Without servers to move, a launcher that serves this configuration may still need another client's variables.
	if c.Err != nil || c.source == nil || moved == nil && (c.source.GetLauncherCommand() == nil || p.checkClient(c) != nil) {
		return
	}
	edited, err := c.source.SetLauncher(p.destination, p.options.Program, moved)
	c.Err = err
	if err != nil || bytes.Equal(edited.Data, c.source.Document().Data) {
		return
	}
	result, err := clients.NewSource(edited)
	c.Err = err
	if err == nil {
		c.edited = edited
		c.Launcher = FormatCommand(result.GetLauncherCommand())
	}
}

// HasChanges reports whether the plan changes a client's file.
func (p *Plan) HasChanges() bool {
	return slices.ContainsFunc(p.Clients, func(c *Client) bool { return c.edited != nil })
}

// Apply starts the servers that p moves, moves those that start, and returns the changes that it made.
// It reads all files again after the check, because a running client may have written to its own meanwhile.
func (p *Plan) Apply(ctx context.Context, check CheckFunc) (*Plan, error) {
	statuses, err := p.checkServers(ctx, check)
	if err != nil {
		return nil, err
	}
	applied, err := buildPlan(p.options, func(c *Client, server *Server) {
		planned := p.findClient(c.Path)
		c.Err = planned.Err
		checked := planned.findServer(server.Name)
		if checked == nil || checked.Imported == nil || !checked.value.Equal(server.value) {
			server.KeepReason = "it changed while setup ran. Run setup again"
			return
		}
		status := statuses[checked.Imported.ImportedName]
		server.needsLogin = status.State == bindings.NeedsLogin
		server.KeepReason = describeFailure(status, p.ConfigPath)
	})
	if err != nil {
		return nil, err
	}
	if err := applied.destination.Save(); err != nil {
		return nil, err
	}
	for _, c := range applied.Clients {
		if c.edited != nil {
			c.BackupPath, c.Err = c.write()
		}
	}
	return applied, nil
}

// findClient returns an empty Client if p has none with the path.
func (p *Plan) findClient(path string) *Client {
	if i := slices.IndexFunc(p.Clients, func(c *Client) bool { return c.Path == path }); i >= 0 {
		return p.Clients[i]
	}
	return new(Client)
}

// checkServers returns the state of each imported server, by its name in codemode's file.
func (p *Plan) checkServers(ctx context.Context, check CheckFunc) (map[string]bindings.Status, error) {
	resolved, err := p.destination.Resolve()
	if err != nil {
		return nil, err
	}
	statuses := map[string]bindings.Status{}
	for _, c := range p.Clients {
		for _, server := range c.Servers {
			if server.Imported != nil {
				statuses[server.Imported.ImportedName] = bindings.Status{}
			}
		}
	}
	servers := slices.DeleteFunc(slices.Clone(resolved.Servers), func(server upstream.Config) bool {
		_, isImported := statuses[server.Name]
		return !isImported
	})
	for _, status := range check(ctx, resolved, servers) {
		// The position is in a file that was not written.
		status.Error = strings.ReplaceAll(status.Error, " ("+resolved.GetServerPosition(status.Name)+")", "")
		statuses[status.Name] = status
	}
	return statuses, ctx.Err()
}

// describeFailure returns "" for a server that started.
func describeFailure(status bindings.Status, configPath string) string {
	switch status.State {
	case bindings.Connected, bindings.Idle:
		return ""
	case "":
		return "it is disabled in " + configPath + ". Enable it there, and run setup again"
	}
	const prefix = "it did not start: "
	cause := strings.TrimPrefix(cmp.Or(status.Error, string(status.State)), prefix)
	reason := prefix + strings.TrimRight(cause, ". ") + ". Fix that, and run setup again"
	for line := range strings.Lines(status.Stderr) {
		reason += "\n    | " + strings.TrimRight(line, "\r\n")
	}
	return reason
}
