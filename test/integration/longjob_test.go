//go:build integration

package integration

import (
	"fmt"
	"testing"
)

// TestTypeScriptClientCompletesThreeMinuteJob uses the default limits, and the client's default timeout of 60 seconds.
func TestTypeScriptClientCompletesThreeMinuteJob(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			upstream := startMockUpstream(t)
			config := map[string]any{"mcpServers": map[string]any{"shop": map[string]any{"url": upstream.url}}}
			args := []string{"testdata/sdk-long-job.mjs", transport}
			if transport == "stdio" {
				args = append(args, binary, "serve", "--config", writeJSON(t, config))
			} else {
				args = append(args, startReplica(t, config, "ts").url+"/mcp", "token-of-ts")
			}
			assertContains(t, runCommand(t, "", newIsolatedEnv(t), "node", args...), "all assertions passed")
			for step := range 18 {
				if _, found := upstream.marks.Load(fmt.Sprint("step ", step)); !found {
					t.Errorf("step %d made no write", step)
				}
			}
			if len(upstream.duplicateMarks) > 0 {
				t.Errorf("%q was written twice", <-upstream.duplicateMarks)
			}
		})
	}
}
