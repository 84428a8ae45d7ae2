//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// buildFixtureServer returns the entry of yardstick's server, with these arguments.
func buildFixtureServer(b *testing.B) func(args ...string) map[string]any {
	yardstick := filepath.Join(b.TempDir(), "yardstick")
	runCommand(b, "", nil, "go", "build", "-o", yardstick, "../../bench/yardstick")
	return func(args ...string) map[string]any {
		return map[string]any{"command": yardstick, "args": append([]string{"fixture"}, args...)}
	}
}

func connectBenchmarkClient(b *testing.B, env []string, config string) *mcp.ClientSession {
	host := exec.Command(binary, "serve", "--config", config)
	host.Env = env
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: host}, nil)
	if err != nil {
		b.Fatal(err)
	}
	return client
}

// BenchmarkInterfaces runs one script on results of three sizes through each interface. The client is the Go SDK's.
func BenchmarkInterfaces(b *testing.B) {
	config := map[string]any{"mcpServers": map[string]any{"fx": buildFixtureServer(b)()}}
	path := writeJSON(b, config)
	env := newIsolatedEnv(b)
	overHTTP, err := connectOverHTTP(b.Context(), startReplica(b, config, "a").url, newCallerClient("a"), protocolVersions[0])
	if err != nil {
		b.Fatal(err)
	}
	defer overHTTP.Close()
	overStdio := connectBenchmarkClient(b, env, path)
	defer overStdio.Close()

	for _, rows := range []int{1, 4000, 40_000} {
		code := fmt.Sprintf(`new Set((await tools.fx.tickets({first: 0, count: %d})).items.map(t => t.url.slice(-2))).size`, rows)
		directory := b.TempDir()
		writeFiles(b, directory, map[string]string{"s.ts": code})
		runCommand(b, directory, env, binary, "run", "--config", path, "--record", "s.replay.json", "s.ts")
		calling := func(client *mcp.ClientSession) func(int) {
			return func(salt int) {
				if _, err := executeScript(b.Context(), client, "s", fmt.Sprint(code, " // ", salt)); err != nil {
					b.Fatal(err)
				}
			}
		}
		for _, variant := range []struct {
			name string
			run  func(salt int)
		}{
			{"stdio", calling(overStdio)},
			{"HTTP", calling(overHTTP)},
			{"run", func(int) { runCommand(b, directory, env, binary, "run", "--config", path, "s.ts") }},
			{"test", func(int) { runCommand(b, directory, env, binary, "test") }},
		} {
			b.Run(fmt.Sprintf("%s/%d rows", variant.name, rows), func(b *testing.B) {
				variant.run(0)
				for i := 1; b.Loop(); i++ {
					variant.run(i)
				}
			})
		}
	}
}

// BenchmarkWarmStart times serve from its start to its answer to tools/list, for 127 cached servers of 12 tools each.
func BenchmarkWarmStart(b *testing.B) {
	server := buildFixtureServer(b)
	servers := map[string]any{}
	directory := b.TempDir()
	for i := range 127 {
		var tools []string
		for j := range 12 {
			tools = append(tools, fmt.Sprintf(`{"name":"tool_%d_%d","description":%q,"inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}}`, i, j, strings.Repeat("Does a job. ", 65)))
		}
		name := fmt.Sprint("server", i)
		writeFiles(b, directory, map[string]string{name: `{"tools":[` + strings.Join(tools, ",") + `]}`})
		servers[name] = server(filepath.Join(directory, name))
	}
	path := writeJSON(b, map[string]any{"mcpServers": servers})
	env := newIsolatedEnv(b)
	runCommand(b, directory, env, binary, "catalog", "--config", path)
	for b.Loop() {
		client := connectBenchmarkClient(b, env, path)
		if list, err := client.ListTools(b.Context(), nil); err != nil || !strings.Contains(list.Tools[0].Description, "(12)") {
			b.Fatal(list, err)
		}
		b.StopTimer()
		client.Close()
		b.StartTimer()
	}
}
