package upstream_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

const testTimeout = 30 * time.Second

func TestMain(m *testing.M) {
	testserver.Main()
	if os.Getenv(hostVariable) != "" {
		runHost()
	}
	goleak.VerifyTestMain(m)
}

func newPool(t testing.TB, options upstream.Options, configs ...upstream.Config) *upstream.Pool {
	pool := upstream.New(configs, options)
	t.Cleanup(pool.Close)
	return pool
}

// newMisbehavingPool returns a pool with one server, fx, that has the error injection tools.
func newMisbehavingPool(t testing.TB, flags ...string) *upstream.Pool {
	return newPool(t, upstream.Options{}, testserver.Config("fx", append(flags, "-faults")...))
}

// testCall is an invocation on server fx with a channel for its result.
type testCall struct {
	*bindings.Invocation
	results chan bindings.Result
}

func newCall(tool, input string, values ...any) testCall {
	results := make(chan bindings.Result, 1)
	done := func(result bindings.Result) {
		results <- result
		close(results) // a second result would panic
	}
	return testCall{&bindings.Invocation{Server: "fx", Tool: tool, Input: fmt.Appendf(nil, input, values...), Done: done}, results}
}

func (p testCall) inSession(session string) testCall {
	p.Session = session
	p.Run = session
	return p
}

func (p testCall) start(pool *upstream.Pool) testCall {
	pool.Start(p.Invocation)
	return p
}

func (p testCall) awaitResult(t testing.TB) bindings.Result {
	t.Helper()
	select {
	case result := <-p.results:
		return result
	case <-time.After(testTimeout):
		t.Fatalf("%s %s did not end", p.Tool, p.Input)
		return bindings.Result{}
	}
}

// awaitValue waits for the call, and returns its structured content or else its text.
func (p testCall) awaitValue(t testing.TB) string {
	t.Helper()
	result := p.awaitResult(t)
	if result.Err != nil {
		t.Fatalf("%s: %v", p.Tool, result.Err)
	}
	return extractContent(result)
}

func extractContent(result bindings.Result) string {
	if structured := rawjson.Get(result.Raw, "structuredContent"); structured != nil {
		return string(structured)
	}
	for block := range rawjson.Elements(rawjson.Get(result.Raw, "content")) {
		return rawjson.Text(rawjson.Get(block, "text"))
	}
	return ""
}

func callTool(t testing.TB, pool *upstream.Pool, tool, input string, values ...any) string {
	t.Helper()
	return newCall(tool, input, values...).start(pool).awaitValue(t)
}

func getIntField(t testing.TB, object, key string) int {
	t.Helper()
	n, err := strconv.Atoi(string(rawjson.Get([]byte(object), key)))
	if err != nil {
		t.Fatalf("no %s in %s", key, object)
	}
	return n
}

func quoteJSON(text string) []byte {
	return rawjson.AppendQuoted(nil, text)
}

func awaitServer(t testing.TB, pool *upstream.Pool) error {
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	return pool.Await(ctx, "fx")
}

func listToolNames(pool *upstream.Pool) string {
	var names []string
	for _, tool := range pool.Servers()[0].Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", description)
		}
	}
}

func assertEqual[T comparable](t testing.TB, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func assertContains(t testing.TB, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(value); !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

// A startLog is the file in which a test server notes its starts.
type startLog string

func newStartLog(t testing.TB) startLog { return startLog(filepath.Join(t.TempDir(), "starts")) }

func (s startLog) flag() string { return "-starts=" + string(s) }

func (s startLog) readPIDs() (readPIDs []int) {
	data, _ := os.ReadFile(string(s))
	for field := range strings.FieldsSeq(string(data)) {
		pid, _ := strconv.Atoi(field)
		readPIDs = append(readPIDs, pid)
	}
	return readPIDs
}

const hostVariable = "UPSTREAM_TEST_HOST"

// runHost acts as a host process that the test kills. It prints the process ids of a wrapped server and its child.
func runHost() {
	os.Unsetenv(hostVariable)
	config := testserver.Config("fx", "-faults", "-stubborn")
	config.Args = append([]string{"-c", `"$@"; true`, "sh", config.Command}, config.Args...)
	config.Command = "sh"
	pool := upstream.New([]upstream.Config{config}, upstream.Options{})
	for _, tool := range []string{"about", "spawn"} {
		fmt.Println(extractContent(<-newCall(tool, "{}").start(pool).results))
	}
	time.Sleep(testTimeout)
	os.Exit(1)
}
