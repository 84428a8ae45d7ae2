//go:build integration

package integration

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestReplicasBehindNginx loads two replicas through deploy/nginx.conf and kills one.
func TestReplicasBehindNginx(t *testing.T) {
	shop := startMockUpstream(t)
	var callers []string
	for i := range 24 {
		callers = append(callers, fmt.Sprint("caller", i))
	}
	killedReplica := startReplica(t, shop.config(), callers...)
	survivingReplica := startReplica(t, shop.config(), callers...)
	url := startNginx(t, killedReplica, survivingReplica)

	type state struct {
		done, errors atomic.Int64
		moved        bool
	}
	states := make([]state, len(callers))
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	for i, caller := range callers {
		load.Go(func() {
			var session *mcp.ClientSession
			client := newCallerClient(caller)
			count := 0
			for n := 0; ctx.Err() == nil; n++ {
				var got string
				var err error
				mark := fmt.Sprint(caller, "-", n)
				if session == nil {
					session, err = connectOverHTTP(ctx, url, client, protocolVersions[i%2])
				}
				if err == nil {
					got, err = executeScript(ctx, session, "chat", `session.set("n", (session.get("n") ?? 0) + 1); return await tools.shop.mark({text: "`+mark+`"}) + " " + session.get("n")`)
				}
				count++
				if err != nil && ctx.Err() == nil {
					states[i].errors.Add(1)
					if session != nil {
						session.Close()
					}
					session = nil
				} else if err == nil {
					// The count goes on while the caller stays on one replica.
					if got == mark+" 1" && count > 1 && !states[i].moved {
						states[i].moved = true
						count = 1
					} else if got != fmt.Sprint(mark, " ", count) {
						t.Errorf("got %q for %s, run %d of its session", got, mark, count)
						return
					}
					states[i].done.Add(1)
				}
			}
			if session != nil {
				session.Close()
			}
		})
	}
	waitForAllCallers := func() {
		for i := range states {
			for expected, deadline := states[i].done.Load()+3, time.Now().Add(time.Minute); states[i].done.Load() < expected; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) || t.Failed() {
					t.Fatalf("%s makes no progress", callers[i])
				}
			}
		}
	}
	waitForAllCallers()
	_ = killedReplica.Process.Kill()
	waitForAllCallers()
	stop()
	load.Wait()

	moved := 0
	for i := range states {
		if states[i].moved {
			moved++
		}
		// One that moved loses the request in flight, and then its legacy session.
		if failures := states[i].errors.Load(); failures > 0 && !states[i].moved || failures > 4 {
			t.Errorf("%s had %d errors; moved: %v", callers[i], failures, states[i].moved)
		}
	}
	if moved == 0 || moved == len(callers) {
		t.Errorf("%d of %d callers moved", moved, len(callers))
	}
	if len(shop.duplicateMarks) > 0 {
		t.Errorf("%s ran twice", <-shop.duplicateMarks)
	}
}

func startNginx(t *testing.T, first, second replica) (url string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	address := free.Addr().String()
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{"nginx.conf": strings.NewReplacer(
		"127.0.0.1:8080", address, "127.0.0.1:8081", strings.TrimPrefix(first.url, "http://"), "127.0.0.1:8082", strings.TrimPrefix(second.url, "http://"),
	).Replace(readTextFile(t, "../../deploy/nginx.conf"))})
	nginx := exec.Command("nginx", "-p", directory, "-c", filepath.Join(directory, "nginx.conf"), "-g", "daemon off;")
	nginx.Stderr = t.Output()
	if err := nginx.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
	for range 500 {
		if _, err := os.Stat(filepath.Join(directory, "nginx.pid")); err == nil { // written once it listens
			return "http://" + address
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("nginx did not start")
	return ""
}
