package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/config/configtest"
)

func TestSecrets(t *testing.T) {
	root := configtest.Isolate(t)
	const random, hex = "Zk3v9QxT1bLm7RaW0pYc5NdE", "9f86d081884c7d659a2feaa0c55ad015"
	t.Setenv("REGION", "eu-central-1")
	t.Setenv("SERVICE_TOKEN", "swordfish")
	configtest.WriteFile(t, root+"/account.json", `{"type": "service_account", "project_id": "shop-12345", "token_uri": "https://example.com/token",
		"private_key": "-----BEGIN PRIVATE KEY-----\n`+random+`\n`+hex+`\n-----END PRIVATE KEY-----\n"}`)
	env := func(members string) string { return `"command": "x", "env": {` + members + `}` }
	args := func(words ...string) string { return `"command": "x", "args": ["` + strings.Join(words, `", "`) + `"]` }
	headers := func(members string) string { return `"url": "https://example.com", "headers": {` + members + `}` }
	for keys, expected := range map[string][]string{
		env(`"GITHUB_PERSONAL_ACCESS_TOKEN": "abc123def", "braveApiKey": "letters-only", "PGPASSWORD": "hunter2"`): {"abc123def", "letters-only", "hunter2"},
		env(`"AWS_SECRET_ACCESS_KEY": "/` + random + `", "AWS_ACCESS_KEY_ID": "AKIAIOSFODNN7EXAMPLE"`):             {"/" + random},
		env(`"STRIPE_KEY": "` + hex + `", "ANYTHING": "` + random + `", "GH": "ghp_` + hex + `"`):                  {hex, random, "ghp_" + hex},
		env(`"LOGIN": "${SERVICE_TOKEN}", "WHERE": "${REGION}"`):                                                   {"swordfish"},
		env(`"HEADERS": "{\"Authorization\": \"Bearer abc123def\", \"Version\": \"2022-06-28\"}"`):                 {"abc123def"},
		env(`"DB": "Server=db;User Id=sa;Password=Tr0ub4dor;", "DSN": "host=db password=hunter2 port=5432"`):       {"Tr0ub4dor", "hunter2"},
		env(`"MYSQL": "root:hunter2@tcp(db:3306)/shop", "CACHE": "redis://:p%40ss-w0rd@cache:6379"`):               {"hunter2", "p@ss-w0rd", "p%40ss-w0rd"},
		env(`"SLACK_WEBHOOK_URL": "https://example.com/services/T01/` + random + `"`):                              {random},
		env(`"ACCOUNT": "{file:account.json}"`):                                                                    {random, hex},
		args("--api-key", "abc123def", "--token=hunter2", "-e", "DB_PASS=swordfish", "--port", "808080"):           {"abc123def", "hunter2", "swordfish"},
		args("--header", "Authorization: Bearer abc123def", "--header", "X-Api-Key:hunter2"):                       {"abc123def", "hunter2"},
		args("-c", "API_KEY='abc123def' run --password hunter2"):                                                   {"abc123def", "hunter2"},
		args("postgresql://app:pa/ss#w0rd@db/shop"):                                                                {"pa/ss#w0rd"},
		args("postgresql://postgres:postgres@db/postgres", "mysql://analytics:analytics@db/x"):                     {"postgres", "analytics"},
		headers(`"Authorization": "Basic YWRtaW46aHVudGVyMg==", "X-Custom": "` + hex + `"`):                        {"YWRtaW46aHVudGVyMg==", "hunter2", hex},
		headers(`"Cookie": "theme=dark; sid=` + hex + `"`):                                                         {"theme=dark; sid=" + hex, hex},
		`"url": "https://example.com/s/` + random + `/mcp?profile=production&api_key=abc%2B123"`:                   {random, "abc+123"},
		`"url": "https://example.com/` + hex + `/sse"`:                                                             {"example.com/" + hex},

		args("postgres://app:pa?ss1234@db/x", "postgres://app:pa#ss1234@db/x", "postgres://app:pa/ss1234@db/x"):    {"pa?ss1234", "pa#ss1234", "pa/ss1234"},
		args("postgres://app:12?ss1234@db/x", "postgres://app:12/ss1234@db/x", "postgres://app:p@a?ss1234@db/x"):   {"12?ss1234", "12/ss1234", "p@a?ss1234"},
		args("postgres://app:hunter2@db/x?user=me@host", "postgres://app:pa?ss1234@db/x?password=sw0rdfish"):       {"hunter2", "pa?ss1234", "sw0rdfish"},
		args("postgres://app:pa?ss5678@db/x?user=me@host"):                                                         {"pa?ss5678"},
		args("postgres://db:5432/x?user=admin@host", "https://example.com:8443?to=someone@example.com"):            nil,
		args("https://example.com?q=from:someone@example.com", "http://[::1]:8080/users/someone@example.com"):      nil,
		args("oci://registry:5000/image@sha256:"+hex, "file://C:/Users/someone@example.com", "ws://h:80/some@one"): nil,

		headers(`"Authorization": "Bot MTA4.GhJk.x9Yz", "Proxy-Authorization": "Key ` + hex + `"`): {"MTA4.GhJk.x9Yz", hex},
		headers(`"X-Session-Id": "` + hex + hex + `", "X-Auth": "Key ` + hex + `"`):                {hex + hex, "Key " + hex, hex},
		args("--header", "Authorization: SSWS abcdefgh", "--header", "X-Session-Id: "+hex):         {"abcdefgh", hex},
		env(`"DB_SECRET": "/Xy7pq2Lm9", "DB_PASSWORD": "/a1/Xy7pq2Lm9"`):                           {"/Xy7pq2Lm9", "/a1/Xy7pq2Lm9"},

		headers(`"X-MCP-Tools": "get_file_contents", "X-Workspace": "my-team-workspace", "X-Session": "nightly-build-2024"`):        nil,
		headers(`"X-Workspace-Id": "` + hex + `", "X-Project": "warehouse2024-production"`):                                         nil,
		env(`"FIREBASE_AUTH_DOMAIN": "shop.firebaseapp.com", "AUTH_SERVER": "login2.example.com", "KEY_VAULT": "my-company-vault"`): nil,
		env(`"DB_PASSWORD": "/run/secrets/db_password", "CLIENT_SECRET": "` + filepath.ToSlash(root) + `"`):                         nil,

		env(`"NODE_ENV": "production", "DATA": "${HOME}/data", "PORT": 543210, "USER": "administrator", "MAX_TOKENS": "100000"`):        nil,
		env(`"TOKEN_FILE": "token", "GOOGLE_APPLICATION_CREDENTIALS": "/etc/gcp-2024", "SSH_KEY": "~/.ssh/id_ed25519"`):                 nil,
		env(`"JIRA_PROJECT_KEY": "PLATFORM2", "AUTH_MODE": "interactive", "USE_TOKEN": "enabled", "AUTH": "github"`):                    nil,
		env(`"DATABASE": "` + hex + `", "FOLDER_ID": "` + random + `", "TOKEN_URL": "https://example.com/oauth2/token"`):                nil,
		env(`"DB_USER": "warehouse", "DB_PASSWORD": "warehouse", "MODEL": "Meta-Llama-3-70B-Instruct", "X": "MyCompanyDataWarehouse2"`): {"warehouse"},
		args("-y", "@scope/secret-server@1.2.3", "--no-auth", "some-package-2", "-e", "GITHUB_TOKEN", "https://example.com:8443/@me"):   nil,
		args("--token", "--verbose", "Basic arithmetic", "ghcr.io/org/image@sha256:"+hex, "C:\\\\Users\\\\Me\\\\Projects2024"):          nil,
		headers(`"Content-Type": "application/json", "X-Tenant": "3f2b8c1e-9d4a-4b6f-8a21-5c7d9e0f1a2b", "User-Agent": "agent/1.0"`):    nil,
	} {
		slices.Sort(expected)
		if actual := configtest.Must(Load(configtest.WriteFile(t, root+"/config.json", configtest.FormatServerFile(keys)))).Servers[0].Secrets; !slices.Equal(configtest.ListSecretValues(actual), expected) {
			t.Errorf("%s\n actual %q\nexpected %q", keys, actual, expected)
		}
	}
}

func TestInheritedSecrets(t *testing.T) {
	root := configtest.Isolate(t)
	t.Setenv("CLOUD_API_KEY", "k-0123456789abcdef")
	t.Setenv("DATABASE_URL", "postgres://app:l0ng-enough-pass@db/shop")
	t.Setenv("SSH_AUTH_SOCK", "/tmp/ssh-Xk3v9QxT1b/agent.1234")
	t.Setenv("KEYBOARD", "us-international-2")
	t.Setenv("TERM_SESSION_ID", "Zk3v9QxT1bLm7RaW0pYc5NdE")
	actual := configtest.Must(Load(configtest.WriteFile(t, root+"/config.json", configtest.FormatServerFile(`"command": "x"`)))).Secrets()
	if !slices.Equal(actual, []string{"k-0123456789abcdef", "l0ng-enough-pass"}) {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactedValuesInResultsAndRecordings(t *testing.T) {
	root := configtest.Isolate(t)
	configtest.WriteFile(t, root+"/token", "token-in-a-file\n")
	configtest.WriteFile(t, TokenFile(), "cm_generated\n")
	c := configtest.Must(Load(configtest.WriteFile(t, root+"/config.json", `{
		"http": {"tokens": {"ops": "literal-token", "docs": "{file:token}"}},
		"mcpServers": {
			"on": {"url": "https://example.com", "headers": {"X-Workspace": "my-team-workspace", "Accept": "application/json", "X-Debug": "true"}},
			"off": {"url": "https://example.com", "disabled": true, "headers": {"X-Api-Key": "key-of-off", "X-Team": "team-of-off"}}
		}}`)))
	live := []string{"cm_generated", "key-of-off", "literal-token", "token-in-a-file"}
	if actual := c.Servers[0].Secrets; !slices.Equal(actual, live) {
		t.Errorf("redacted from results: %q", actual)
	}
	if actual := c.Secrets(); !slices.Equal(actual, slices.Sorted(slices.Values(append(live, "my-team-workspace", "team-of-off")))) {
		t.Errorf("redacted from recordings: %q", actual)
	}
}
