package blackbox_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/limits"
)

var soakRuns = flag.Int("soak", 400, "runs in TestMixedRunsLeakNoResources")

type footprint struct{ heapKiB, goroutines, descriptors, children int }

func measureFootprint() footprint {
	time.Sleep(200 * time.Millisecond) // for the workers that are ending
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	f := footprint{heapKiB: int(memory.HeapAlloc >> 10), goroutines: runtime.NumGoroutine(), descriptors: len(descriptors)}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		f.children += len(strings.Fields(string(pids)))
	}
	return f
}

func TestMixedRunsLeakNoResources(t *testing.T) {
	const clients = 4
	type cancelKey struct{}
	cancelRun := codemode.Func("go", "cancel", "", func(ctx context.Context, _ struct{}) (any, error) {
		ctx.Value(cancelKey{}).(context.CancelFunc)()
		return nil, nil
	})
	host := newHost(t, codemode.Options{Tools: []codemode.Tool{cancelRun}, Limits: limits.Limits{Memory: 64 * limits.MiB, CPU: 2 * time.Second, Sessions: 20}})
	runOne := func(i int64) {
		code := fmt.Sprintf("session.set('n', %d); return (await tools.fx.echo({n: %[1]d})).n + '!'", i)
		expected := fmt.Sprint(i, "!")
		switch {
		case i%40 == 0:
			code = "tools.fx.sleep({ms: 1000}); await tools.go.cancel(); for (;;);"
			expected = "context canceled"
		case i%100 == 1:
			code = "const all = []; for (;;) all.push(new Uint8Array(3e7));"
			expected = "limits.memory"
		case i%5 == 2:
			code = "const page: any = await tools.fx.tickets({first: 0, count: 5}); page.rows.length"
			expected = "TypeError"
		case i%10 == 3:
			code = "await tools.fx.paint({colour: 1})"
			expected = "was not called"
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result, err := host.Execute(context.WithValue(ctx, cancelKey{}, cancel), codemode.Request{Code: code, Session: fmt.Sprint(i)})
		if err != nil || !strings.Contains(result.Text(), expected) {
			t.Errorf("%s\nwant %s, got %s %v", code, expected, result.Text(), err)
		}
	}
	var next atomic.Int64
	runUntil := func(count int) footprint {
		var group sync.WaitGroup
		for range clients {
			group.Go(func() {
				for i := next.Add(1); i <= int64(count) && !t.Failed(); i = next.Add(1) {
					runOne(i)
				}
			})
		}
		group.Wait()
		return measureFootprint()
	}
	early := runUntil(*soakRuns / 4)
	late := runUntil(*soakRuns)
	t.Logf("after %d runs %+v, after %d %+v", *soakRuns/4, early, *soakRuns, late)
	// The idle workers may number from one to one for each client and each that was starting.
	workers := clients + runtime.NumCPU()
	if late.heapKiB > early.heapKiB+1024 || late.children > early.children+workers || late.goroutines > early.goroutines+workers || late.descriptors > early.descriptors+4*workers {
		t.Error("the host grew")
	}
}
