//go:build integration

package integration

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
RUN_USER = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

// startGitea starts Gitea on a free loopback port, with the user ann. It returns its URL and her access token.
func startGitea(t *testing.T) (url, token string, stop func()) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	url = "http://" + listener.Addr().String()
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	writeFiles(t, directory, map[string]string{"custom/conf/app.ini": fmt.Sprintf(giteaSettings, account.Username, listener.Addr().(*net.TCPAddr).Port, url)})
	env := append(newIsolatedEnv(t), "GITEA_WORK_DIR="+directory, "GITEA_CUSTOM="+filepath.Join(directory, "custom"), "USER="+account.Username)
	runCommand(t, directory, env, "gitea", "migrate")
	runCommand(t, directory, env, "gitea", "admin", "user", "create", "--username", "ann", "--email", "ann@example.com", "--random-password", "--must-change-password=false")
	words := strings.Fields(runCommand(t, directory, env, "gitea", "admin", "user", "generate-access-token", "--username", "ann", "--scopes", "all", "--raw"))
	token = words[len(words)-1] // log lines may precede it

	listener.Close()
	server := exec.Command("gitea", "web")
	server.Dir = directory
	server.Env = env
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	t.Cleanup(stop)
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if response, err := http.Get(url + "/api/v1/version"); err == nil {
			response.Body.Close()
			return url, token, stop
		}
	}
	t.Fatal("Gitea did not start to listen")
	return "", "", nil
}

func TestGiteaThroughItsOpenAPIDocument(t *testing.T) {
	url, token, stopGitea := startGitea(t)
	directory := t.TempDir()
	env := append(newIsolatedEnv(t), "GIT_TOKEN="+token)
	config := writeJSON(t, map[string]any{"openapi": map[string]any{
		"git": map[string]any{"document": url + "/swagger.v1.json", "headers": map[string]string{"Authorization": "token ${GIT_TOKEN}"}},
	}})
	status := runCommand(t, directory, env, binary, "status", "--config", config)
	assertContains(t, status, "connected", "Swagger 2.0")
	if strings.Contains(status, "git:") {
		t.Errorf("expected no warning:\n%s", status)
	}
	assertContains(t, runCommand(t, directory, env, binary, "search", "--config", config, "--limit", "5", "list a repository's issues"),
		"tools.git.issueListIssues(", "To page, pass page: 1")

	writeFiles(t, directory, map[string]string{
		"tools.d.ts": runCommand(t, directory, env, binary, "types", "--config", config),
		"gitea.ts":   readTextFile(t, "testdata/gitea.ts"),
	})
	runCommand(t, directory, nil, findNPMProgram(t, "tsc"), "--strict", "--noEmit", "--target", "es2022", "--module", "es2022", "tools.d.ts", "gitea.ts")

	output := runCommand(t, directory, env, binary, "run", "--config", config, "--record", "gitea.replay.json", "gitea.ts")
	assertContains(t, strings.Join(strings.Fields(output), ""), `"repository":"ann/demo"`, `"file":"#Démo\n"`, `"attachment":["data.zip",4]`,
		`"pageSizes":[3,3,1]`, `"titles":["7:g","6:f","5:e","4:d","3:c","2:b","1:a"]`, `"total":"7"`, `"missing":404`)
	if strings.Contains(readTextFile(t, filepath.Join(directory, "gitea.replay.json")), token) {
		t.Error("the recording has the access token")
	}
	assertContains(t, runCommand(t, directory, env, binary, "test", "--check-tools", "--config", config, "gitea.ts"), "1 passed, 0 failed")

	stopGitea()
	if err := os.Remove(config); err != nil {
		t.Fatal(err)
	}
	assertContains(t, runCommand(t, directory, newIsolatedEnv(t), binary, "test", "gitea.ts"), "1 passed, 0 failed")
}
