package blackbox_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

// countProcessesWithEnvironment counts the processes whose environment holds marker.
func countProcessesWithEnvironment(marker string) (count int) {
	paths, _ := filepath.Glob("/proc/self/task/*/children")
	for _, path := range paths {
		children, _ := os.ReadFile(path)
		for _, pid := range bytes.Fields(children) {
			environment, _ := os.ReadFile("/proc/" + string(pid) + "/environ")
			if bytes.Contains(environment, []byte(marker)) {
				count++
			}
		}
	}
	return count
}

func TestHundredReloadsUnderLoadLoseNoRunAndLeakNoProcess(t *testing.T) {
	marker := rand.Text()
	newServer := func(name string, version int) codemode.Server {
		server := testserver.Config(name)
		server.Env["RELOAD_TEST_MARKER"] = marker
		server.Env["VERSION"] = strconv.Itoa(version)
		return server
	}
	buildOptions := func(version int) codemode.Options {
		return codemode.Options{Servers: []codemode.Server{newServer("fx", 0), newServer("changed", version), withCallerScope(newServer("own", version/10))}}
	}
	host := newHost(t, buildOptions(0))
	const code = `await tools.fx.counter({add: 1});
		await tools.changed.counter({add: 1});
		await tools.own.sleep({ms: 2});
		return (await tools.changed.counter({add: 0})).count > 0 // still the process that got the first call`

	loadContext, stopLoad := context.WithCancel(t.Context())
	defer stopLoad()
	finished := make(chan struct{})
	var load sync.WaitGroup
	for i := range 4 {
		load.Go(func() {
			for loadContext.Err() == nil {
				expect(t, host, codemode.Request{Code: code, Caller: fmt.Sprint("caller", i%2)}, "json true")
				finished <- struct{}{}
			}
		})
	}
	runCount := 0
	for version := 1; version <= 100; version++ {
		<-finished
		runCount++
		reloadHost(t, host, buildOptions(version))
	}
	stopLoad()
	go func() {
		load.Wait()
		close(finished)
	}()
	for range finished {
		runCount++
	}
	expect(t, host, codemode.Request{Code: incrementCounter, Caller: "caller0"}, fmt.Sprint("json ", runCount+1))

	const expectedCount = 4 // fx, changed, and own for two callers
	for deadline := time.Now().Add(time.Minute); countProcessesWithEnvironment(marker) != expectedCount; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d server processes are running, expected %d", countProcessesWithEnvironment(marker), expectedCount)
		}
	}
	host.Close()
	if count := countProcessesWithEnvironment(marker); count > 0 {
		t.Errorf("%d server processes are running after Close", count)
	}
}
