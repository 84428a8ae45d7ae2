// Package interp runs one script, from source text to outcome. It does not depend on MCP.
//
// A script receives all external data through a World (world.go). run.go creates a runtime and runs a Job in it.
// loop.go is the event loop, and timers.go implements timers. globals.go declares the globals that use the Runner:
// tools (tools.go and calls.go), search and session (lookups.go), and console (console.go).
// failure.go converts errors to failures with source positions, typeerrors.go and hints.go clarify them, and warnings.go
// reports suspicious results and unfinished work. check.go stops a script whose calls would fail after a write.
// syntax.go and entry.go inspect a script without running it.
//
// In internal/, source compiles scripts, jsvalue converts JSON, globals and intl add Node.js APIs that goja lacks,
// formats parses data formats, builtins has faster versions of common built-ins, and gojaunsafe
// accesses goja's private types.
//
// A Runner does not limit memory and cannot interrupt a built-in. Run it in a process that can be killed.
package interp

import (
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/dop251/goja"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/codemode/codemode/interp/internal/builtins"
	"github.com/codemode/codemode/interp/internal/globals"
	"github.com/codemode/codemode/interp/internal/intl"
	"github.com/codemode/codemode/interp/internal/jsvalue"
	"github.com/codemode/codemode/interp/internal/source"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

// A Job is one script to run.
type Job struct {
	Code   string
	Input  []byte   // JSON: the global input, and the argument of a script that is a function; may be nil
	Seed   run.Seed // seeds every random value
	Zone   string   // IANA name of the local time zone; empty means UTC
	Limits *limits.Limits
}

// Limits of the cache of compiled scripts.
const (
	maxCachedScripts     = 32
	maxCachedScriptBytes = 64 << 10
)

var scriptCache = sync.OnceValue(func() *lru.Cache[string, *source.Script] {
	cache, _ := lru.New[string, *source.Script](maxCachedScripts) // fails only for a size below 1
	return cache
})

// A Runner is a new runtime that runs one script, once.
type Runner struct {
	// OnLog, if set, is called with each of the first log lines as it is written, so that they survive if the process is killed.
	OnLog func(string)
	// OnTailLog, if set, is called with each later line.
	OnTailLog func(string)

	vm    *goja.Runtime
	realm *jsvalue.Realm

	job      Job
	world    World
	script   *source.Script
	outcome  run.Outcome
	random   *rand.ChaCha8
	fatalErr error // aborts the run; the script cannot catch it

	eventLoop
	timerState
	toolCalls
	checkState
	logBuffer
}

// New creates a runtime. This is a significant part of a short run, so callers may do it in advance.
func New() *Runner {
	r := &Runner{vm: goja.New()}
	r.realm = jsvalue.NewRealm(r.vm)
	r.vm.SetRandSource(func() float64 { return float64(r.randomSource().Uint64()>>11) / (1 << 53) })
	r.vm.SetPromiseRejectionTracker(r.trackRejection)
	globals.Install(r.vm, globals.Env{
		Now: r.readClock, Random: r.readRandom,
		Values: r.realm, MemoryLimit: func() limits.Size { return r.job.Limits.Memory },
	})
	intl.Install(r.vm, r.readClock, r.addWarningOnce) // also sets the clock of Date
	builtins.Install(r.vm)

	r.installGlobals()
	r.patchTypeErrors()
	r.vm.Get("Promise") // goja builds it on first use, and every script is an async function
	return r
}

// Run runs the job. The script's local time zone is time.Local, which the caller sets to the job's.
func (r *Runner) Run(job Job, world World) run.Outcome {
	r.job = job
	r.world = world
	r.value.OnRejected = r.throwRejection
	if len(job.Code) > int(job.Limits.Source) {
		return run.Outcome{Failure: run.NewFailure(job.Limits.SourceError())}
	}
	var err error
	r.script, err = compileCached(job.Code)
	if err == nil {
		r.realm.EnableViews = !r.script.Reflective
		r.script.Integers.PatchBuiltins(r.vm)
		r.vm.SetMaxCallStackSize(job.Limits.CallDepth)
		err = r.runEventLoop()
	}
	if err != nil {
		r.outcome.Value = nil
		r.outcome.IsText = false
		r.outcome.Failure = r.toFailure(err)
		if _, isException := errors.AsType[rejectionError](err); isException {
			r.warnOtherProblems(r.outcome.Failure)
		}
	}
	r.outcome.Logs = r.collectLogs()
	return r.outcome
}

// Stop interrupts the script with cause. It has no effect until a running built-in or World method returns.
// It may be called from any goroutine.
func (r *Runner) Stop(cause error) {
	r.vm.Interrupt(cause)
}

// abortRun ends the run with cause from inside a function that the script called.
func (r *Runner) abortRun(cause error) {
	if r.fatalErr == nil {
		r.fatalErr = cause
	}
	r.vm.Interrupt(cause)
}

func compileCached(code string) (*source.Script, error) {
	script, ok := scriptCache().Get(code)
	if ok {
		return script, nil
	}
	script, err := source.Compile(code)
	if err == nil && len(code) <= maxCachedScriptBytes {
		scriptCache().Add(code, script)
	}
	return script, err
}

// maxTracedClockReads limits Trace.Clock. A script that polls the clock reads 1,000 distinct values per second.
const maxTracedClockReads = 200_000

func (r *Runner) readClock() time.Time {
	now := r.world.Now().Truncate(time.Millisecond)
	trace := &r.outcome.Trace
	switch last := len(trace.Clock) - 1; {
	case last >= 0 && trace.Clock[last].At.Equal(now) && trace.Clock[last].Step == len(trace.Order):
		trace.Clock[last].Times++
	case last < maxTracedClockReads:
		trace.Clock = append(trace.Clock, run.Reading{Step: len(trace.Order), At: now.UTC(), Times: 1})
	default:
		trace.Partial = true
	}
	return now
}

// readRandom implements globals.Env.Random.
func (r *Runner) readRandom(out []byte, isRandomValues bool) {
	_, _ = r.randomSource().Read(out)
	if isRandomValues {
		r.outcome.Trace.UsedRandomValues = true
	}
}

func (r *Runner) randomSource() *rand.ChaCha8 {
	if r.random == nil {
		r.random = rand.NewChaCha8(r.job.Seed)
		r.outcome.Trace.UsedRandom = true
	}
	return r.random
}
