//go:build integration

package integration

import "testing"

// TestOIDCLogin has the official TypeScript client discover a real oidc-provider, log in as two accounts and run scripts.
func TestOIDCLogin(t *testing.T) {
	config := startMockUpstream(t).config()
	config["http"] = map[string]any{"oidc": map[string]any{"issuer": "${ISSUER}", "audience": "codemode", "rolesClaim": "groups", "scopes": []string{"tools"}}}
	config["permissions"] = []map[string]any{{"action": "*", "effect": "deny"}, {"action": "shop_*", "effect": "allow", "callers": []string{"role:ops"}}}
	assertContains(t, runCommand(t, "", newIsolatedEnv(t), "node", "testdata/oidc-login.mjs", binary, writeJSON(t, config)), "all assertions passed")
}
