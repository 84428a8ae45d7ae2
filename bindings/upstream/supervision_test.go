//go:build unix

package upstream_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/limits"
)

// isProcessAlive does not count a zombie, which a container's first process may never reap.
func isProcessAlive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func waitForExit(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		waitUntil(t, fmt.Sprint("process ", pid, " has ended"), func() bool { return !isProcessAlive(pid) })
	}
}

func TestACrashFailsCallsAtOnceAndTheNextStartsItAgain(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	holder := getIntField(t, callTool(t, pool, "spawn", "{}"), "pid") // keeps standard output open
	inFlight := newCall("sleep", `{"ms":60000}`).start(pool)
	newCall("crash", `{"text":"out of cheese"}`).start(pool)
	result := inFlight.awaitResult(t)
	assertContains(t, result.Err, `server "fx"`, "exit status 3", "out of cheese")
	assertEqual(t, result.Sent, true)
	assertEqual(t, pool.Status()[0].State, bindings.Failed)
	assertEqual(t, callTool(t, pool, "counter", `{"add":1}`), `{"count":1}`)
	assertEqual(t, pool.Status()[0].State, bindings.Connected)
	waitForExit(t, holder)
}

func TestRepeatedFailuresBackOff(t *testing.T) {
	t.Parallel()
	log := newStartLog(t)
	pool := newMisbehavingPool(t, "-fail=no licence", log.flag())
	waitUntil(t, "a start is refused", func() bool {
		result := newCall("echo", "{}").start(pool).awaitResult(t)
		assertContains(t, result.Err, `server "fx"`, "did not start", "exit status 1", "no licence")
		assertEqual(t, result.Sent, false)
		return strings.Contains(result.Err.Error(), "can be started again in")
	})
	// Each start runs it twice, in case the probe killed it.
	if starts := len(log.readPIDs()); starts < 4 || starts > 16 {
		t.Errorf("%d starts", starts)
	}
	assertEqual(t, pool.Status()[0].Stderr, "no licence")
	assertContains(t, pool.Servers()[0].UnavailableReason, "did not start")
}

func TestServersThatCannotStart(t *testing.T) {
	t.Parallel()
	slow := testserver.Config("fx", "-delay=1m")
	slow.StartupTimeout = 100 * time.Millisecond
	script := filepath.Join(t.TempDir(), "script")
	assertEqual(t, os.WriteFile(script, []byte("#!/no/python\r\n"), 0o700), nil)
	for expected, config := range map[string]upstream.Config{
		`does not exist: "/no/python\r"`:     {Name: "fx", Command: script},
		"command not found: no-such-program": {Name: "fx", Command: "no-such-program"},
		"command not found: /no/such":        {Name: "fx", Command: "/no/such"},
		`working directory "/no/such"`:       {Name: "fx", Command: "sh", Dir: "/no/such"},
		"TOKEN is not set":                   {Name: "fx", Command: "sh", Unusable: "TOKEN is not set"},
		"startup timeout of 100ms":           slow,
	} {
		pool := newPool(t, upstream.Options{}, config)
		err := awaitServer(t, pool)
		assertContains(t, err, `server "fx"`, expected)
		assertContains(t, newCall("echo", "{}").start(pool).awaitResult(t).Err, expected)
		assertEqual(t, errors.Is(err, upstream.ErrCommandNotFound), strings.HasPrefix(expected, "command"))
	}
}

func TestACommandIsFoundOnItsOwnPath(t *testing.T) {
	t.Parallel()
	config := testserver.Config("fx")
	dir := t.TempDir()
	if err := os.Symlink(config.Command, filepath.Join(dir, "private-server")); err != nil {
		t.Fatal(err)
	}
	config.Command = "private-server"
	config.Env["PATH"] = dir
	assertEqual(t, awaitServer(t, newPool(t, upstream.Options{}, config)), nil)
}

func TestFrozenServerDoesNotBlockOthers(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t, "-stubborn")
	pid := getIntField(t, callTool(t, pool, "about", "{}"), "pid")
	child := getIntField(t, callTool(t, pool, "spawn", "{}"), "pid")
	assertEqual(t, syscall.Kill(pid, syscall.SIGSTOP), nil)
	large := strings.Repeat("x", 3<<20)
	first := newCall("counter", `{"add":1,"pad":"%s"}`, large).start(pool)
	second := newCall("counter", `{"add":1}`).start(pool)
	assertEqual(t, syscall.Kill(pid, syscall.SIGCONT), nil)
	assertEqual(t, first.awaitValue(t)+second.awaitValue(t), `{"count":1}{"count":2}`)

	newCall("freeze", `{"ms":60000}`).start(pool)
	stuck := newCall("echo", `{"pad":"%s"}`, large).start(pool)
	pool.Close()
	assertContains(t, stuck.awaitResult(t).Err, "closing")
	assertContains(t, newCall("echo", "{}").start(pool).awaitResult(t).Err, "closing")
	assertEqual(t, isProcessAlive(pid), false)
	waitForExit(t, child)
}

func TestKillingHostKillsServerProcesses(t *testing.T) {
	t.Parallel()
	host := exec.Command(testserver.Config("").Command)
	host.Env = append(os.Environ(), hostVariable+"=1")
	output, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var pids []int
	for lines := bufio.NewScanner(output); len(pids) < 2 && lines.Scan(); {
		pids = append(pids, getIntField(t, lines.Text(), "pid"))
	}
	assertEqual(t, len(pids) == 2 && isProcessAlive(pids[0]) && isProcessAlive(pids[1]), true)
	_ = host.Process.Kill()
	_ = host.Wait()
	waitForExit(t, pids...)
}

func newPerSessionPool(t *testing.T, log startLog, instances int, idle time.Duration) *upstream.Pool {
	config := testserver.Config("fx", "-faults", log.flag())
	config.PerSession = true
	config.MaxInstances = instances
	config.Idle = idle
	return newPool(t, upstream.Options{}, config)
}

func callCounter(t *testing.T, pool *upstream.Pool, session string) string {
	result := newCall("counter", `{"add":1}`).inSession(session).start(pool).awaitResult(t)
	return strings.TrimSpace(extractContent(result) + " " + result.Notice)
}

func TestEachSessionHasItsOwnInstanceUpToTheCap(t *testing.T) {
	t.Parallel()
	log := newStartLog(t)
	pool := newPerSessionPool(t, log, 2, 0)
	assertEqual(t, awaitServer(t, pool), nil)
	assertEqual(t, callCounter(t, pool, "a")+callCounter(t, pool, "b")+callCounter(t, pool, "a"), `{"count":1}{"count":1}{"count":2}`)
	assertEqual(t, len(log.readPIDs()), 2) // the instance that listed the tools became a's

	assertEqual(t, callCounter(t, pool, "c"), `{"count":1}`)
	assertEqual(t, isProcessAlive(log.readPIDs()[1]), false)
	assertEqual(t, callCounter(t, pool, "a"), `{"count":3}`)
	assertContains(t, callCounter(t, pool, "b"), `{"count":1}`, "evicted: maxInstances", "state is gone")
	assertEqual(t, callCounter(t, pool, "b"), `{"count":2}`)

	newCall("sleep", `{"ms":60000}`).inSession("a").start(pool)
	newCall("sleep", `{"ms":60000}`).inSession("b").start(pool)
	assertContains(t, newCall("echo", "{}").inSession("d").start(pool).awaitResult(t).Err, "all 2 of its instances are busy")
	newCall("crash", "{}").inSession("a").start(pool).awaitResult(t)
	assertContains(t, callCounter(t, pool, "a"), `{"count":1}`, "exit status 3", "state is gone")
	assertEqual(t, callCounter(t, pool, "b"), `{"count":3}`)
}

func TestAnIdleInstanceIsClosedButNotDuringACall(t *testing.T) {
	t.Parallel()
	log := newStartLog(t)
	pool := newPerSessionPool(t, log, 0, 100*time.Millisecond)
	assertEqual(t, newCall("sleep", `{"ms":300}`).inSession("a").start(pool).awaitValue(t), `{"ms":300}`)
	waitForExit(t, log.readPIDs()...)
	assertContains(t, callCounter(t, pool, "a"), "unused for 100ms", "state is gone")
}

// TestServerFailuresUnderLoad kills, freezes and floods servers while runs call them, and cancels some of the calls.
func TestServerFailuresUnderLoad(t *testing.T) {
	log := newStartLog(t)
	var configs []upstream.Config
	for _, name := range []string{"crashing", "frozen", "flooding", "sessions"} {
		config := testserver.Config(name, "-faults", log.flag())
		config.ExecutionTimeout = 200 * time.Millisecond
		config.PerSession = name == "sessions"
		config.MaxInstances = 6
		configs = append(configs, config)
	}
	pool := newPool(t, upstream.Options{Limits: &limits.Limits{CallsPerServer: 16, Result: 200_000}}, configs...)
	pool.AwaitStartup(t.Context())
	faults := map[string][]string{
		"crashing": {"crash", "{}"}, "frozen": {"freeze", `{"ms":300}`}, "flooding": {"flood", `{"count":2000}`}, "sessions": {"large", `{"count":500000}`},
	}
	var succeeded, failed atomic.Int64
	var runs sync.WaitGroup
	for run := range 8 {
		runs.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(run)))
			for round := range 12 {
				var probes []testCall
				var batch []*bindings.Invocation
				for i := range 30 {
					server := configs[random.IntN(len(configs))].Name
					p := newCall("echo", `{"run":%d,"round":%d,"i":%d}`, run, round, i)
					if random.IntN(80) == 0 {
						p = newCall(faults[server][0], "%s", faults[server][1])
					} else if server == "crashing" && random.IntN(40) == 0 {
						p = newCall("about", "{}")
					}
					p.Server = server
					probes = append(probes, p.inSession(fmt.Sprint(run)))
					batch = append(batch, p.Invocation)
				}
				pool.Start(batch...)
				batch[random.IntN(len(batch))].Cancel()
				for _, p := range probes {
					switch result := p.awaitResult(t); {
					case result.Err != nil:
						failed.Add(1)
						assertContains(t, result.Err, fmt.Sprintf("server %q", p.Server))
					case p.Tool == "echo":
						succeeded.Add(1)
						assertEqual(t, extractContent(result), string(p.Input))
					case p.Tool == "about":
						_ = syscall.Kill(getIntField(t, extractContent(result), "pid"), syscall.SIGKILL)
					}
				}
			}
		})
	}
	runs.Wait()
	if succeeded.Load() == 0 || failed.Load() == 0 {
		t.Errorf("%d calls succeeded and %d failed", succeeded.Load(), failed.Load())
	}
	for _, status := range pool.Status() {
		assertEqual(t, status.InFlight, 0)
	}
	pool.Close()
	for _, pid := range log.readPIDs() {
		assertEqual(t, isProcessAlive(pid), false)
	}
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child process is left (%v)", err)
	}
}

func TestSessionStderrIsIsolated(t *testing.T) {
	t.Parallel()
	config := testserver.Config("fx", "-faults")
	config.PerSession = true
	pool := newPool(t, upstream.Options{}, config)
	for { // until the back-off is so long that a call is refused
		err := newCall("crash", `{"text":"private"}`).inSession("one").start(pool).awaitResult(t).Err
		if status := pool.Status()[0]; strings.Contains(fmt.Sprint(status.Stderr, status.Error, status.Err), "private") {
			t.Fatalf("the status is %+v", status)
		}
		if strings.Contains(err.Error(), "can be started again") {
			break
		}
		assertContains(t, err, "private")
	}
	if err := newCall("about", "{}").inSession("other").start(pool).awaitResult(t).Err; strings.Contains(fmt.Sprint(err), "private") {
		t.Error(err)
	}
}
