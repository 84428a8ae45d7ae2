//go:build integration

package integration

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// enterNetworkNamespace reports whether the test is in a network namespace of its own. If it is not, it runs the test again in one.
func enterNetworkNamespace(t *testing.T) bool {
	const marker = "INTEGRATION_OWN_NETWORK"
	if os.Getenv(marker) != "" {
		return true
	}
	// Of the -run pattern, the part for subtests still holds.
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	args := []string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^" + t.Name() + "$/" + subtests}
	if os.Getuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	again := exec.Command("unshare", args...)
	again.Env = append(os.Environ(), marker+"=1")
	output, err := again.CombinedOutput()
	t.Logf("%s", output)
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in its own network: %v", err)
	}
	return false
}

// TestClientConformance runs every client scenario of the official suite, in each protocol version that it supports, through the binary.
// Those marked as extensions are left out, as codemode has none. The suite's mocks listen on every interface.
func TestClientConformance(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	suite := findNPMProgram(t, "conformance")
	driver, _ := filepath.Abs("testdata/conformance-client.mjs")
	list, err := exec.Command(suite, "list", "--client").Output()
	scenarios := regexp.MustCompile(`- (\S+) \[(20.*)\]`).FindAllStringSubmatch(string(list), -1)
	if err != nil || len(scenarios) < 30 {
		t.Fatalf("%v\n%s", err, list)
	}
	for _, scenario := range scenarios {
		versions := strings.Split(scenario[2], ",")
		for _, version := range versions[max(len(versions)-2, 0):] {
			t.Run(scenario[1]+"@"+version, func(t *testing.T) {
				t.Parallel()
				run := exec.Command(suite, "client", "--command", "node "+driver+" "+binary, "--scenario", scenario[1], "--spec-version", version, "--timeout", "90000")
				run.Dir = t.TempDir()
				run.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
				output, err := run.CombinedOutput()
				if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(output) {
					t.Errorf("%v\n%s", err, output)
				}
			})
		}
	}
}
