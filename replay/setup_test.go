package replay_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/internal/worker"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
)

func TestMain(m *testing.M) {
	codemode.Init()
	testserver.Main()
	_ = os.Setenv("TZ", "Asia/Kolkata")
	m.Run()
}

type workInput struct {
	Key  string `json:"key,omitempty"`
	Ms   int    `json:"ms,omitempty"`
	Fail bool   `json:"fail,omitempty"`
}

// newHost has the test server as fx, and go.work, which waits and then gives the number of its call.
func newHost(t testing.TB, options codemode.Options, secrets ...string) *codemode.Host {
	t.Helper()
	var calls atomic.Int64
	server := testserver.Config("fx")
	server.Secrets = secrets
	options.Servers = append(options.Servers, server)
	options.Tools = append(options.Tools, codemode.Func("go", "work", "Wait and count.", func(ctx context.Context, in workInput) (int64, error) {
		select {
		case <-time.After(time.Duration(in.Ms) * time.Millisecond):
		case <-ctx.Done():
		}
		if in.Fail {
			return 0, errors.New("as asked")
		}
		return calls.Add(1), ctx.Err()
	}))
	host, err := codemode.New(options)
	if err == nil {
		t.Cleanup(host.Close)
		err = host.Await(t.Context(), "fx")
	}
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func recordRun(t testing.TB, host *codemode.Host, request codemode.Request) string {
	t.Helper()
	result, err := host.Execute(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	data, err := host.Recording(t.Context(), result)
	if err != nil {
		t.Fatalf("%s\n%v", request.Code, err)
	}
	return string(data)
}

// A replayer replays in a pool for each set of limits.
type replayer struct {
	t     *testing.T
	pools map[limits.Limits]*worker.Pool
}

func newReplayer(t *testing.T) *replayer { return &replayer{t, map[limits.Limits]*worker.Pool{}} }

func (p *replayer) replayScript(text, code string) (*replay.Recording, *replay.Verdict) {
	p.t.Helper()
	recording, err := replay.Parse([]byte(text))
	if err != nil {
		p.t.Fatalf("%v\n%s", err, text)
	}
	l := recording.Limits()
	if p.pools[l] == nil {
		p.pools[l], err = worker.NewPool(l, slog.Default())
		if err != nil {
			p.t.Fatal(err)
		}
		p.t.Cleanup(p.pools[l].Close)
	}
	return recording, recording.Replay(code, p.pools[l].NewPlayer(p.t.Context(), ""))
}

// assertVerdict checks that the verdict contains all of expectedParts or, if there are none, that the replay passes.
func (p *replayer) assertVerdict(text, code string, expectedParts ...string) {
	p.t.Helper()
	_, verdict := p.replayScript(text, code)
	actual := verdict.String()
	if len(expectedParts) == 0 && actual != "" {
		p.t.Errorf("%s\nfailed: %s\n%.3000s", code, actual, text)
	}
	for _, expected := range expectedParts {
		if !strings.Contains(actual, expected) {
			p.t.Errorf("%s\nexpected %q in the verdict:\n%s", code, expected, actual)
		}
	}
}
