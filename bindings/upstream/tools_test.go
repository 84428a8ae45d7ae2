package upstream_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func writeFile(t testing.TB, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestLists(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tools.json")
	const schema = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`
	writeFile(t, file, `{"tools":[{"name":"a","inputSchema":`+schema+`},null,{"name":7},{"name":"b","annotations":{"readOnlyHint":"true"}},{"name":"a"},{"name":"c"}]}`)
	for _, flag := range []string{"-page=0", "-page=1", "-page=4", "-loop"} {
		pool := newPool(t, upstream.Options{}, testserver.Config("fx", "-tools", file, flag))
		assertEqual(t, awaitServer(t, pool), nil)
		assertEqual(t, listToolNames(pool), "a b c")
		assertEqual(t, string(pool.Servers()[0].Tools[0].InputSchema), schema)
	}
	assertContains(t, awaitServer(t, newMisbehavingPool(t, "-tools", "absent")), "listing its tools")
}

func TestSlowServerDoesNotBlockOthers(t *testing.T) {
	t.Parallel()
	pool := newPool(t, upstream.Options{}, testserver.Config("fx"), testserver.Config("slow", "-delay=1m"))
	assertEqual(t, callTool(t, pool, "echo", `{"n":1}`), `{"n":1}`)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	pool.AwaitStartup(ctx)
	assertContains(t, pool.Await(ctx, "slow"), `server "slow"`, "still starting")
	assertEqual(t, pool.Servers()[1].UnavailableReason, "still starting")
}

// A warmCache holds the list of a server that had the tool old, and now has the tool new.
type warmCache struct {
	options upstream.Options
	config  upstream.Config
	log     startLog
	file    string
}

func newWarmCache(t *testing.T, flags ...string) warmCache {
	t.Parallel()
	tools := filepath.Join(t.TempDir(), "tools.json")
	c := warmCache{options: upstream.Options{CacheDir: t.TempDir()}, log: newStartLog(t)}
	c.config = testserver.Config("fx", append(flags, "-tools", tools, c.log.flag())...)
	writeFile(t, tools, `{"tools":[{"name":"old"}]}`)
	pool := c.open(t)
	assertEqual(t, awaitServer(t, pool), nil)
	pool.Close()
	writeFile(t, tools, `{"tools":[{"name":"new"}]}`)
	files, _ := filepath.Glob(filepath.Join(c.options.CacheDir, "*"))
	assertEqual(t, len(files), 1)
	c.file = files[0]
	return c
}

func (c warmCache) open(t *testing.T) *upstream.Pool { return newPool(t, c.options, c.config) }

func TestAWarmCacheStartsAServerOnlyForACall(t *testing.T) {
	c := newWarmCache(t)
	var changes atomic.Int32
	c.options.OnChange = func() { changes.Add(1) }
	pool := c.open(t)
	assertEqual(t, pool.IsCurrent("fx"), false)
	assertEqual(t, listToolNames(pool), "old")
	assertEqual(t, pool.Status()[0].State, bindings.Idle)
	assertEqual(t, len(c.log.readPIDs()), 1)

	assertEqual(t, callTool(t, pool, "old", "{}"), "called old")
	waitUntil(t, "the list is refreshed", func() bool { return changes.Load() == 1 })
	assertEqual(t, listToolNames(pool), "new")
	pool.Close()
	assertEqual(t, listToolNames(c.open(t)), "new")
}

func TestAwaitBypassesCacheOnce(t *testing.T) {
	c := newWarmCache(t)
	pool := c.open(t)
	for range 2 {
		assertEqual(t, pool.Await(t.Context(), "fx"), nil)
		assertEqual(t, listToolNames(pool), "new")
	}
	assertEqual(t, len(c.log.readPIDs()), 2)
}

func TestTheCacheIsNotUsed(t *testing.T) {
	t.Parallel()
	edit := func(change func([]byte) []byte) func(*testing.T, *warmCache) {
		return func(t *testing.T, c *warmCache) {
			data, _ := os.ReadFile(c.file)
			writeFile(t, c.file, string(change(data)))
		}
	}
	for name, spoil := range map[string]func(*testing.T, *warmCache){
		"when empty":            edit(func([]byte) []byte { return nil }),
		"when cut short":        edit(func(data []byte) []byte { return data[:len(data)-3] }),
		"when altered":          edit(func(data []byte) []byte { return bytes.Replace(data, []byte("old"), []byte("odd"), 1) }),
		"of another version":    edit(func(data []byte) []byte { return bytes.Replace(data, []byte("version 1"), []byte("version 2"), 1) }),
		"for another variable":  func(_ *testing.T, c *warmCache) { c.config.Env["MODE"] = "other" },
		"for another directory": func(t *testing.T, c *warmCache) { c.config.Dir = t.TempDir() },
		"when asked not to":     func(_ *testing.T, c *warmCache) { c.options.Fresh = true },
	} {
		t.Run(name, func(t *testing.T) {
			c := newWarmCache(t)
			spoil(t, &c)
			var sharers sync.WaitGroup
			for range 3 {
				pool := c.open(t)
				sharers.Go(func() {
					assertEqual(t, awaitServer(t, pool), nil)
					assertEqual(t, listToolNames(pool), "new")
					pool.Close()
				})
			}
			sharers.Wait()
			c.options.Fresh = false
			assertEqual(t, listToolNames(c.open(t)), "new")
		})
	}
}

func TestAnOldListIsRefreshedAndItsServerStopped(t *testing.T) {
	c := newWarmCache(t)
	if err := os.Chtimes(c.file, time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
		t.Fatal(err)
	}
	pool := c.open(t)
	assertEqual(t, listToolNames(pool), "old")
	waitUntil(t, "the list is new and the server stopped", func() bool { return listToolNames(pool) == "new" && pool.Status()[0].State == bindings.Idle })
}

func TestARefreshKeepsAServerThatACallWaitsFor(t *testing.T) {
	c := newWarmCache(t, "-delay=2s")
	assertEqual(t, os.Chtimes(c.file, time.Time{}, time.Now().Add(-48*time.Hour)), nil)
	pool := c.open(t)
	waitUntil(t, "the refresh starts the server", func() bool { return pool.Status()[0].State != bindings.Idle })
	assertEqual(t, awaitServer(t, pool), nil)
	time.Sleep(100 * time.Millisecond) // for the refresh to end
	assertEqual(t, callTool(t, pool, "new", "{}"), "called new")
	assertEqual(t, len(c.log.readPIDs()), 2)
}

func TestSessionToolsAreSeparateAndNotCached(t *testing.T) {
	t.Parallel()
	options := upstream.Options{CacheDir: t.TempDir()}
	config := testserver.Config("fx", "-faults")
	config.PerSession = true
	pool := newPool(t, options, config)
	assertEqual(t, awaitServer(t, pool), nil)
	first := listToolNames(pool)
	for _, session := range []string{"a", "b"} {
		newCall("learn", `{"text":"of_%s"}`, session).inSession(session).start(pool).awaitValue(t)
		waitUntil(t, "the new tool is listed", func() bool { return len(pool.ServersBySession()[session]) == 1 })
		tools := pool.ServersBySession()[session][0].Tools
		assertEqual(t, len(tools), len(strings.Fields(first))+1)
		assertEqual(t, slices.ContainsFunc(tools, func(tool catalog.Tool) bool { return tool.Name == "of_"+session }), true)
	}
	assertEqual(t, listToolNames(pool), first)
	pool.Close()
	assertEqual(t, listToolNames(newPool(t, options, config)), first)
}

func BenchmarkWarmStartOf127Servers(b *testing.B) {
	options := upstream.Options{CacheDir: b.TempDir()}
	var configs []upstream.Config
	for i := range 127 {
		configs = append(configs, testserver.Config(fmt.Sprint("s", i), "-faults", fmt.Sprint("-page=", 100+i)))
		pool := upstream.New(configs[i:], options)
		pool.AwaitStartup(b.Context())
		pool.Close()
	}
	b.ReportAllocs()
	for b.Loop() {
		pool := upstream.New(configs, options)
		assertEqual(b, len(pool.Servers()[126].Tools), 25)
		pool.Close()
	}
}
