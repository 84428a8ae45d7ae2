package blackbox_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
)

const (
	ledgerURLVariable = "RESUME_TEST_LEDGER_URL"
	historyVariable   = "RESUME_TEST_HISTORY"
	scriptsVariable   = "RESUME_TEST_SCRIPTS"
	requestNumberKey  = "com.example/request"
	retryDelay        = 250 * time.Millisecond // a sooner copy of an open request would count as a parallel run
	itemsPerJob       = 12
	jobsPerSeed       = 4
	maxAttemptsPerJob = 100
	faultCountPerSeed = 14
)

// appendItemScript is a saved script, and also the body of a function in jobScript. Its write holds a random id, a
// clock reading and the result of a read, so it matches in a resumed run only if all of those repeat.
const appendItemScript = `const { value } = await tools.ledger.read({});
	await new Promise(r => setTimeout(r, Math.random() * 6));
	await tools.ledger.append({job: input.job, item: input.item, token: [crypto.randomUUID(), Date.now(), value].join()});`

// jobScript writes the items of a job in three concurrent branches, and throws at one item.
const jobScript = `const job = %d, failAt = %d;
	async function append(input) { ` + appendItemScript + ` }
	await Promise.all([0, 1, 2].map(async branch => {
		for (let item = branch; item < %d; item += 3) {
			if (item === failAt) throw new Error("script bug");
			await (item %% 4 ? append : tools.scripts.append)({job, item});
		}
	}));
	return "job done"`

var resumeHintPattern = regexp.MustCompile(`"resume": "(run_\w+)"`)

var unknownWritePattern = regexp.MustCompile(`- write (\d+): ledger\.append\(\{"job":\d+,"item":(\d+),`)

// TestResumeHostProcess is the host that TestResumeNeverRepeatsOrLosesWrite starts and kills.
func TestResumeHostProcess(t *testing.T) {
	if os.Getenv(ledgerURLVariable) == "" {
		t.Skip("runs only as a child process")
	}
	host := newHost(t, codemode.Options{
		Servers: []codemode.Server{{Name: "ledger", URL: os.Getenv(ledgerURLVariable)}},
		Scripts: os.Getenv(scriptsVariable), Limits: limits.Limits{Yield: 150 * time.Millisecond},
	})
	if err := host.ServeStdio(t.Context(), os.Stdin, os.Stdout, nil, codemode.ServeOptions{History: os.Getenv(historyVariable)}); err != nil {
		t.Error(err)
	}
}

type ledgerItem struct {
	Job   int    `json:"job"`
	Item  int    `json:"item"`
	Token string `json:"token"`
}

type fault int

const (
	noFault fault = iota
	rejectCall
	cancelRequest
	killHost
)

// A ledger is an MCP server that counts the writes of each item, and injects a fault at some of its calls.
type ledger struct {
	t       *testing.T
	command func() *exec.Cmd

	mu                sync.Mutex
	random            *rand.Rand
	faultsByCall      map[int]fault
	callCount         int
	writeCounts       map[[2]int]int
	cancelByJob       map[int]context.CancelFunc
	requestCount      int
	lastFencedRequest map[int]int // by job; late writes of this request and earlier ones have no effect
	host              *exec.Cmd
	session           *mcp.ClientSession // nil after a kill
	connecting        sync.Mutex
}

// beginCall injects the fault of this call, and returns a random latency.
func (l *ledger) beginCall() (latency time.Duration, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.callCount++
	switch l.faultsByCall[l.callCount] {
	case rejectCall:
		err = errors.New("injected failure")
	case cancelRequest:
		if cancel := l.cancelByJob[l.random.IntN(jobsPerSeed)]; cancel != nil {
			cancel()
		}
	case killHost:
		if l.session != nil {
			_ = l.host.Process.Kill()
			l.session = nil
		}
	case noFault:
	}
	return time.Duration(l.random.IntN(4000)) * time.Microsecond, err
}

func (l *ledger) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "ledger", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, map[string]int, error) {
			latency, err := l.beginCall()
			time.Sleep(latency)
			return nil, map[string]int{"value": int(latency)}, err
		})
	mcp.AddTool(server, &mcp.Tool{Name: "append", Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)}},
		func(_ context.Context, request *mcp.CallToolRequest, input ledgerItem) (*mcp.CallToolResult, map[string]int, error) {
			latency, err := l.beginCall()
			if err == nil {
				l.applyWrite(input, int(request.Params.Meta[requestNumberKey].(float64)))
			}
			time.Sleep(latency)
			return nil, map[string]int{}, err
		})
	return server
}

func (l *ledger) applyWrite(input ledgerItem, requestNumber int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if requestNumber > l.lastFencedRequest[input.Job] {
		l.writeCounts[[2]int{input.Job, input.Item}]++
	}
}

func (l *ledger) countWrites(job, item int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeCounts[[2]int{job, item}]
}

// connect returns the session with the host process, which it starts if there is none.
func (l *ledger) connect() (*mcp.ClientSession, error) {
	l.connecting.Lock()
	defer l.connecting.Unlock()
	l.mu.Lock()
	session := l.session
	l.mu.Unlock()
	if session != nil {
		return session, nil
	}
	command := l.command()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(l.t.Context(), &mcp.CommandTransport{Command: command}, &mcp.ClientSessionOptions{ProtocolVersion: legacyEra})
	if err != nil {
		return nil, err
	}
	l.t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = session.Close()
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.host = command
	l.session = session
	return session, nil
}

// runJob acts as a model that follows each result, and repeats a request that had no response.
func (l *ledger) runJob(job, failAt int) error {
	arguments := map[string]any{"code": fmt.Sprintf(jobScript, job, failAt, itemsPerJob)}
	lastScriptCall := arguments
	var transcript []string
	for len(transcript) < maxAttemptsPerJob {
		text, err := l.callWithFaults(job, arguments)
		runID := runIDPattern.FindString(text)
		if !strings.Contains(text, stillRunning) {
			transcript = append(transcript, fmt.Sprint(text, err))
		}
		if strings.Contains(text, "script bug") {
			failAt = -1
		}
		switch {
		case err != nil || strings.Contains(text, "another run is resuming it"):
			time.Sleep(retryDelay) // The same request is sent again.
		case strings.HasPrefix(text, "job done"):
			return l.verifyJob(job, transcript)
		case strings.Contains(text, stillRunning):
			arguments = map[string]any{"wait": runID}
		case strings.Contains(text, "There is no run"): // The host was killed after a yield.
			arguments = lastScriptCall
		default:
			arguments = map[string]any{"code": fmt.Sprintf(jobScript, job, failAt, itemsPerJob)}
			if match := resumeHintPattern.FindStringSubmatch(text); match != nil {
				arguments["resume"] = match[1]
				arguments["skip"], arguments["resend"] = l.decideUnknownWrites(job, text)
			}
			lastScriptCall = arguments
		}
	}
	return fmt.Errorf("job %d did not finish:\n%s", job, strings.Join(transcript, "\n\n"))
}

func (l *ledger) callWithFaults(job int, arguments map[string]any) (string, error) {
	session, err := l.connect()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(l.t.Context())
	defer cancel()
	l.mu.Lock()
	l.cancelByJob[job] = cancel
	l.requestCount++
	meta := mcp.Meta{run.SessionKey: fmt.Sprint("job-", job), requestNumberKey: l.requestCount}
	l.mu.Unlock()
	return callExecute(ctx, session, meta, arguments)
}

// decideUnknownWrites checks each write that text lists as unknown against the ledger. It first fences off the
// writes that are still in transit, since one that arrived later would invalidate the check.
func (l *ledger) decideUnknownWrites(job int, text string) (skip, resend []int) {
	l.mu.Lock()
	l.lastFencedRequest[job] = l.requestCount
	l.mu.Unlock()
	for _, match := range unknownWritePattern.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		item, _ := strconv.Atoi(match[2])
		if l.countWrites(job, item) > 0 {
			skip = append(skip, number)
		} else {
			resend = append(resend, number)
		}
	}
	return skip, resend
}

func (l *ledger) verifyJob(job int, transcript []string) error {
	for item := range itemsPerJob {
		if count := l.countWrites(job, item); count != 1 {
			return fmt.Errorf("job %d wrote item %d %d times:\n%s", job, item, count, strings.Join(transcript, "\n\n"))
		}
	}
	return nil
}

// TestResumeNeverRepeatsOrLosesWrite cancels, fails and kills concurrent scripts at seeded random calls.
// RESUME_TEST_SEEDS sets the number of seeds.
func TestResumeNeverRepeatsOrLosesWrite(t *testing.T) {
	seedCount, _ := strconv.Atoi(os.Getenv("RESUME_TEST_SEEDS"))
	for seed := range uint64(max(seedCount, 4)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			l := &ledger{
				t: t, random: rand.New(rand.NewPCG(seed, 1)), faultsByCall: map[int]fault{},
				writeCounts: map[[2]int]int{}, cancelByJob: map[int]context.CancelFunc{}, lastFencedRequest: map[int]int{},
			}
			for i := range faultCountPerSeed {
				l.faultsByCall[1+random.IntN(2*itemsPerJob*jobsPerSeed)] = []fault{rejectCall, cancelRequest, cancelRequest, killHost}[i%4]
			}
			server := l.newServer()
			listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
			t.Cleanup(listening.Close)
			environment := append(os.Environ(), ledgerURLVariable+"="+listening.URL, historyVariable+"="+t.TempDir(),
				scriptsVariable+"="+writeScripts(t, map[string]string{"append.js": appendItemScript}))
			l.command = func() *exec.Cmd {
				command := exec.Command(os.Args[0], "-test.run=^TestResumeHostProcess$")
				command.Env = environment
				return command
			}
			var jobs sync.WaitGroup
			for job := range jobsPerSeed {
				failAt := random.IntN(itemsPerJob)
				jobs.Go(func() {
					if err := l.runJob(job, failAt); err != nil {
						t.Error(err)
					}
				})
			}
			jobs.Wait()
		})
	}
}
