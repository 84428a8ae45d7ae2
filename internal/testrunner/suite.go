// Package testrunner runs recordings as tests, in its own worker pools.
//
// find.go finds recordings and their scripts, suite.go replays them, and report.go formats the results.
package testrunner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/codemode/codemode/internal/fileutil/atomicfile"
	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

// maxPools bounds the idle workers of a suite whose recordings have many different limits.
const maxPools = 8

// A Status is how a test ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Updated Status = "updated"
	Invalid Status = "invalid" // the recording or its script cannot be read
)

// A Result is one recording's test.
type Result struct {
	Recording string  `json:"recording"`
	Script    string  `json:"script,omitempty"`
	Status    Status  `json:"status"`
	Message   string  `json:"message,omitempty"`
	Ms        float64 `json:"ms"`
}

// OK reports whether the test counts as a success.
func (r *Result) OK() bool { return r.Status == Passed || r.Status == Updated }

// A Check tests one recording against its script.
type Check func(ctx context.Context, path string, recording *replay.Recording, code string) (Status, string)

// RunTest reads a recording and its script, and checks them.
func RunTest(ctx context.Context, path string, check Check) (result Result) {
	started := time.Now()
	result = Result{Recording: path, Status: Invalid}
	var code string
	recording, err := readRecording(path)
	if err == nil {
		result.Script, err = FindScript(path)
	}
	if err == nil {
		code, err = textfile.ReadScript(result.Script, recording.Limits())
	}
	if err != nil {
		result.Message = fmt.Sprintf("%s: %v", path, err)
	} else {
		result.Status, result.Message = check(ctx, path, recording, code)
	}
	result.Ms = float64(time.Since(started).Microseconds()) / 1000
	return result
}

func readRecording(path string) (*replay.Recording, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	} else if limits.Size(info.Size()) > replay.MaxSize {
		return nil, fmt.Errorf("file size %d exceeds the limit of %v", info.Size(), replay.MaxSize)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return replay.Parse(data)
}

// RunTests tests the recordings in parallel, and returns the results in their order.
func RunTests(ctx context.Context, paths []string, check Check) ([]Result, error) {
	results := make([]Result, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one reads its files while the others run
	for i, path := range paths {
		if ctx.Err() == nil {
			group.Go(func() error {
				results[i] = RunTest(ctx, path, check)
				return nil
			})
		}
	}
	_ = group.Wait() // none returns an error
	return results, context.Cause(ctx)
}

// A Replayer replays recordings. Its zero value is ready, and it is safe for concurrent use.
type Replayer struct {
	Update  bool     // write a changed outcome into its recording
	Secrets []string // redacted from updated recordings

	mu    sync.Mutex
	pools map[limits.Limits]*worker.Pool
}

// Check replays recording and, if p.Update is set, rewrites a changed outcome at path.
func (p *Replayer) Check(ctx context.Context, path string, recording *replay.Recording, code string) (Status, string) {
	pool, release, err := p.acquirePool(recording.Limits())
	if err != nil {
		return Failed, err.Error()
	}
	defer release()
	verdict := recording.Replay(code, pool.NewPlayer(ctx, ""))
	switch {
	case verdict.String() == "":
		return Passed, ""
	case !p.Update:
		return Failed, verdict.String()
	case verdict.Calls != "":
		return Failed, verdict.String() + "\nOnly the outcome can be updated. For other calls, record again or edit the file."
	}
	updated, err := recording.Updated(verdict, p.Secrets)
	if err == nil {
		err = atomicfile.Write(path, updated)
	}
	if err != nil {
		return Failed, fmt.Sprintf("%s\n%s was not updated: %v", verdict, path, err)
	} else if parsed, err := replay.Parse(updated); err == nil && !parsed.ExpectsValue() {
		return Updated, "The expected outcome is now a failure:\n  " + parsed.ExpectedFailure()
	} else if verdict.IsFirst {
		return Updated, ""
	}
	return Updated, verdict.Outcome
}

func (p *Replayer) acquirePool(l limits.Limits) (pool *worker.Pool, release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool = p.pools[l]
	if pool != nil {
		return pool, func() {}, nil
	}
	pool, err = worker.NewPool(l, slog.Default())
	if err != nil {
		return nil, nil, err
	} else if len(p.pools) == maxPools {
		return pool, pool.Close, nil
	} else if p.pools == nil {
		p.pools = map[limits.Limits]*worker.Pool{}
	}
	p.pools[l] = pool
	return pool, func() {}, nil
}

// Close terminates the workers. Every Check call must have returned.
func (p *Replayer) Close() {
	for _, pool := range p.pools {
		pool.Close()
	}
}
