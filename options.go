package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/codemode/codemode/bindings/openapi"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/host"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// Options configure a Host. The zero value gives one with no tools, which writes no file.
type Options struct {
	Servers []Server
	APIs    []API
	Tools   []Tool
	Scripts string // a directory of saved scripts, which become tools.scripts.<name>

	// ToolsFor, if set, gives a session more tools. Sessions with the same key share them, and an
	// empty key means none. build is called once for a key; if it fails, the run fails and the next one tries again.
	ToolsFor func(Session) (key string, build func(context.Context) (ToolSet, error))

	Limits limits.Limits
	Budget int      // characters in the description of execute; 2,000 by default
	Pin    []string // tools that the description shows first, as "server.tool"

	// Permissions decide each call, and the last rule that matches wins. With no match, a destructive
	// tool is asked about unless AllowDestructive is set, and any other is allowed.
	Permissions      []Rule
	AllowDestructive bool

	// Callers holds each caller's roles and variables by the caller's name. A caller need not be listed.
	Callers map[string]Caller

	// Ask answers the questions of a request that has no Ask function, or whose client cannot be asked.
	// Without it such calls are refused.
	Ask func(context.Context, Question) (Answer, error)

	// BeforeCall runs before a call is checked or sent, and an error refuses it. AfterCall runs for every
	// call, refused and cancelled ones too, with the value that the script gets or its error.
	// A panic in these, or in any other function that the host is given, is logged and counts as its error.
	BeforeCall func(context.Context, Call) error
	AfterCall  func(ctx context.Context, call Call, result json.RawMessage, err error)

	// History is a directory in which each write is journalled before it is sent, so that Request.Resume works in another
	// process. Without it, the first ServeOptions.History is used, and until then journals are kept in memory.
	History string

	// Audit is a file to which one JSON line is appended for each call and each decision.
	// A write whose line cannot be written is not sent.
	Audit string
	// TracerProvider, if set, gets a span for each run and each call.
	TracerProvider trace.TracerProvider

	CacheDir string // keeps tool lists and observed result types between starts
	LoginDir string // holds OAuth logins
	Logger   *slog.Logger
}

type (
	// A Server is an MCP server to connect to.
	Server = upstream.Config
	// An API is a REST API whose OpenAPI document provides tools.
	API = openapi.Config
	// A Rule allows, denies or asks about the tools that match it.
	Rule = policy.Rule
	// A Caller is the roles and variables of one caller.
	Caller = policy.Caller
	// A Request is a script to execute.
	Request = run.Request
	// A Result is a run that has ended.
	Result = run.Record
	// A Question asks a person to permit a call, or passes a server's question on.
	Question = run.Question
	// An Answer is the response to a Question.
	Answer = run.Answer
)

// A Session is who a script runs for.
type Session struct {
	Caller string // who was authenticated; empty where there is one user
	ID     string // chosen by the caller, so it means something only together with Caller
}

// A Call is a tool call, as hooks see it.
type Call struct {
	Session   Session
	Run       string
	ParentRun string // the run that called Run as a saved script, if any
	ID        int    // within the run
	Server    string // the configured name, or the script's spelling if there is no such tool
	Tool      string
	Input     json.RawMessage
}

func (o *Options) checkRules() error {
	if err := (&policy.Policy{Rules: o.Permissions}).Check(); err != nil {
		return fmt.Errorf("codemode: %w", err)
	}
	return nil
}

// toHostOptions validates the options and fills in their defaults.
func (o Options) toHostOptions() (host.Options, error) {
	budget := cmp.Or(o.Budget, catalog.DefaultBudget)
	tools, toolsErr := ToolSet{Servers: o.Servers, APIs: o.APIs, Tools: o.Tools}.toHostOptions()
	if err := errors.Join(catalog.CheckBudget(budget), o.Limits.Check(), o.checkRules(), toolsErr); err != nil {
		return host.Options{}, err
	}
	options := host.Options{
		Tools: tools, ScriptDirectory: o.Scripts, Limits: o.Limits, Budget: budget, Pin: o.Pin,
		Permissions: o.Permissions, Callers: o.Callers, AllowDestructive: o.AllowDestructive, Ask: o.Ask,
		Audit: o.Audit, TracerProvider: o.TracerProvider,
		History: o.History, CacheDir: o.CacheDir, LoginDir: o.LoginDir, Logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), Version: Version(),
	}
	if o.ToolsFor != nil {
		options.ToolsFor = o.selectToolSet
	}
	if o.BeforeCall != nil {
		options.BeforeCall = func(ctx context.Context, record *run.Record, call run.Call) error {
			return o.BeforeCall(ctx, newHookCall(record, call))
		}
	}
	if o.AfterCall != nil {
		options.AfterCall = func(ctx context.Context, record *run.Record, call run.Call) {
			var err error
			if call.Reply.Kind == run.ReplyError {
				err = errors.New(string(call.Reply.Data))
			}
			o.AfterCall(ctx, newHookCall(record, call), call.Reply.JSON(), err)
		}
	}
	return options, nil
}

// selectToolSet adapts ToolsFor to the host's types.
func (o Options) selectToolSet(caller, session string) (string, func(context.Context) (host.ToolSetOptions, error)) {
	key, build := o.ToolsFor(Session{Caller: caller, ID: session})
	return key, func(ctx context.Context) (host.ToolSetOptions, error) {
		tools, err := build(ctx)
		if err != nil {
			return host.ToolSetOptions{}, err
		}
		return tools.toHostOptions()
	}
}

func newHookCall(record *run.Record, call run.Call) Call {
	hookCall := Call{
		Session: Session{Caller: record.Caller, ID: record.Session}, Run: record.ID, ParentRun: record.Parent,
		ID: call.ID, Server: call.Namespace, Tool: call.Tool, Input: call.Input,
	}
	if call.Entry != nil {
		hookCall.Server = call.Entry.Server
		hookCall.Tool = call.Entry.Name
	}
	return hookCall
}
