//go:build integration

package integration

import "testing"

// TestTypeScriptClient drives the official TypeScript SDK's client through each transport, approval included.
func TestTypeScriptClient(t *testing.T) {
	config := startMockUpstream(t).config()
	for transport, args := range map[string][]string{
		"stdio": {binary, "serve", "--config", writeJSON(t, config)},
		"http":  {startReplica(t, config, "ts").url + "/mcp", "token-of-ts"},
	} {
		t.Run(transport, func(t *testing.T) {
			assertContains(t, runCommand(t, "", newIsolatedEnv(t), "node", append([]string{"testdata/sdk-client.mjs", transport}, args...)...), "all assertions passed")
		})
	}
}
