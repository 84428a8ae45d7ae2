package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/codemode/codemode/internal/config/clients"
)

func TestClaudeProjectServersStartInTheirProject(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(project)
	client := filepath.Join(t.TempDir(), ".claude.json")
	own := filepath.Join(t.TempDir(), "config.json")
	text := fmt.Sprintf(`{"mcpServers": {"all": {"command": "a"}}, "projects": {%q: {"mcpServers": {"here": {"command": "./srv.sh"}}}}}`, project)
	if err := os.WriteFile(client, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := clients.Import(own, client); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{client, own} {
		c, err := clients.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if all, here := c.Servers[0].Dir, c.Servers[1].Dir; all != "" || here != project {
			t.Errorf("%s: the working directories are %q and %q, expected none and %q", path, all, here, project)
		}
	}
}
