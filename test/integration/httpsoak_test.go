//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// TestHTTPSoak runs 200 sessions of four callers, half on each protocol version, for $CODEMODE_SOAK (10s by default).
func TestHTTPSoak(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("CODEMODE_SOAK"), "10s"))
	if err != nil {
		t.Fatal(err)
	}
	callers := []string{"a", "b", "c", "d"}
	echo := map[string]any{"command": findNPMProgram(t, "mcp-server-everything")}
	server := startReplica(t, map[string]any{"mcpServers": map[string]any{"everything": echo}}, callers...)

	var runs atomic.Int64
	var sessions sync.WaitGroup
	var stopped atomic.Bool
	for i := range 200 {
		sessions.Go(func() {
			// Callers use the same session names, which must not join them.
			caller := callers[i%4]
			name := fmt.Sprint("chat", i/4)
			client, err := connectOverHTTP(t.Context(), server.url, newCallerClient(caller), protocolVersions[i/4%2])
			if err != nil {
				t.Error(err)
				return
			}
			defer client.Close()
			for n, last := 0, "none"; !stopped.Load() && !t.Failed(); n++ {
				mark := fmt.Sprint(caller, "/", name, "/", n)
				got, err := executeScript(t.Context(), client, name, fmt.Sprintf(
					`const last = session.get("last") ?? "none"; session.set("last", %q); return last + " " + await tools.everything.echo({message: %[1]q})`, mark))
				if expected := last + " Echo: " + mark; err != nil || got != expected {
					t.Errorf("got %q and %v, expected %q", got, err, expected)
				}
				last = mark
				runs.Add(1)
			}
		})
	}
	// Memory grows until each caller's history of 500 runs and its events are full.
	for runs.Load() < 4*600 && !t.Failed() {
		time.Sleep(100 * time.Millisecond)
	}
	var heaps, goroutines []int
	for watcher := newCallerClient("a"); len(heaps) < 20 && !t.Failed(); time.Sleep(duration / 20) {
		response, err := watcher.Get(server.url + "/metrics")
		if err != nil {
			t.Error(err)
			break
		}
		metrics, _ := io.ReadAll(response.Body)
		response.Body.Close()
		gauge := func(name string) int {
			value, _ := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^codemode_` + name + ` (\S+)$`).FindSubmatch(metrics)[1]), 64)
			return int(value)
		}
		heaps = append(heaps, gauge("live_heap_bytes")>>10)
		goroutines = append(goroutines, gauge("goroutines"))
	}
	stopped.Store(true)
	sessions.Wait()
	t.Logf("%d runs\nlive heap in KiB: %v\ngoroutines: %v", runs.Load(), heaps, goroutines)
	for name, samples := range map[string][]int{"the live heap": heaps, "the number of goroutines": goroutines} {
		if len(samples) == 20 && slices.Min(samples[15:]) > slices.Max(samples[:10])*11/10 {
			t.Errorf("%s grew", name)
		}
	}
}
