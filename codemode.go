// Package codemode runs a model's TypeScript against MCP servers and Go functions.
//
// Call [Init] first in main, create a [Host] with [New], and then run scripts with [Host.Execute] or
// offer them to MCP clients with [Host.Mount]. A host opens no listener and logs nothing unless its options say so.
//
// docs/architecture.md follows one call through the packages behind this one.
package codemode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"sync"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/host"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/replay"
	"github.com/codemode/codemode/run"
	"github.com/codemode/codemode/search"
)

// ErrClosed is the error of a host that has been closed.
var ErrClosed = run.ErrClosed

// Init must be the first call in main, or in TestMain. Scripts run in copies of the program,
// and in such a copy Init does not return.
func Init() { worker.Init() }

// A Host runs scripts. It is safe for concurrent use.
type Host struct{ host *host.Host }

// New returns a host without waiting for its servers, which connect in the background.
func New(options Options) (*Host, error) {
	hostOptions, err := options.toHostOptions()
	if err != nil {
		return nil, err
	}
	created, err := host.New(hostOptions)
	if err != nil {
		return nil, err
	}
	return &Host{created}, nil
}

// Close stops every script, server and worker, and waits for them. It also waits for Go functions
// and hooks, whose contexts it cancels.
func (h *Host) Close() { h.host.Close() }

// Execute runs a script and waits for it. Cancelling ctx stops the script and its calls.
// A script that fails gives a Result too: the error is for a closed host, or from Options.ToolsFor.
func (h *Host) Execute(ctx context.Context, request Request) (*Result, error) {
	return h.host.Execute(ctx, request)
}

// Describe returns the description of the execute tool for a session. caller and session may be empty.
// The host assumes that a model reads it: the first result of a new session says how the tools have changed since.
func (h *Host) Describe(ctx context.Context, caller, session string) (string, error) {
	return h.host.Describe(ctx, caller, session)
}

// Search finds tools as search() does in a script.
func (h *Host) Search(ctx context.Context, caller, session string, query search.Query) (search.Result, error) {
	return h.host.Search(ctx, caller, session, query)
}

// Types returns a .d.ts file that declares what the scripts of a session can use.
func (h *Host) Types(ctx context.Context, caller, session string) (string, error) {
	return h.host.Types(ctx, caller, session)
}

// Check returns the tool calls in code that would fail in a session, or its syntax error. It makes no call.
func (h *Host) Check(ctx context.Context, caller, session, code string) ([]run.Problem, error) {
	return h.host.Check(ctx, caller, session, "", code)
}

// CheckSavedScript is like [Host.Check], under the permission rules that apply inside the saved script name.
func (h *Host) CheckSavedScript(ctx context.Context, caller, session, name, code string) ([]run.Problem, error) {
	return h.host.Check(ctx, caller, session, name, code)
}

// Lookup waits until the tools of server are known, and returns one of them.
func (h *Host) Lookup(ctx context.Context, server, tool string) (*catalog.Entry, error) {
	return h.host.Lookup(ctx, server, tool)
}

// Status describes each of the servers that every session has.
func (h *Host) Status() []bindings.Status { return h.host.Status() }

// Await starts a server if that is needed, and waits until it has listed its tools.
func (h *Host) Await(ctx context.Context, server string) error { return h.host.Await(ctx, server) }

// Recording returns a run as a file for codemode test and package replaytest. It holds none of the
// secrets of the host's servers, and none of the given secrets.
// For a script that called crypto.getRandomValues it returns [replay.ErrRandomValues].
func (h *Host) Recording(ctx context.Context, result *Result, secrets ...string) ([]byte, error) {
	return h.RecordingWithOptions(ctx, result, replay.Options{Secrets: secrets})
}

// RecordingWithOptions is like [Host.Recording], and can record a script that called crypto.getRandomValues.
func (h *Host) RecordingWithOptions(ctx context.Context, result *Result, options replay.Options) ([]byte, error) {
	return h.host.Recording(ctx, result, options)
}

// WithRoles returns a context in which Execute, Describe, Search, Types and Explain give the caller roles,
// in addition to those in Options.Callers.
func WithRoles(ctx context.Context, roles ...string) context.Context {
	return policy.WithRoles(ctx, roles)
}

// An ExplainRequest is a call that is to be explained and not made.
type ExplainRequest struct {
	Session      Session
	Script       string // the saved script that makes the call, if any
	Server, Tool string
	Input        json.RawMessage // nil means {}
}

// An Explanation says whether a call would be allowed, denied or asked about, and which rule decides that.
type Explanation = bindings.Explanation

// Explain applies the permission rules to a call. Its result can name rules and tools that the caller must not see.
func (h *Host) Explain(ctx context.Context, request ExplainRequest) (Explanation, error) {
	input := bytes.TrimSpace(request.Input)
	if len(input) == 0 {
		input = []byte("{}")
	}
	if input[0] != '{' || !rawjson.Valid(input) {
		return Explanation{}, errors.New(`the input must be a JSON object, such as {"amount": 100}`)
	}
	return h.host.Explain(ctx, request.Session.Caller, request.Session.ID, request.Script, request.Server, request.Tool, input)
}

const modulePath = "github.com/codemode/codemode"

// version is set by the linker in a build from the Makefile.
var version string

// Version returns the release or commit that this was built from, or "devel" if the build did not record one.
func Version() string { return readBuildVersion() }

var readBuildVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath && module.Version != "(devel)" && module.Version != "" {
				return module.Version
			}
		}
	}
	if version == "" {
		return "devel"
	}
	return version
})
