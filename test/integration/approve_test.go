//go:build integration

package integration

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"github.com/codemode/codemode/internal/testutil/testserver"
)

// startStdioClient starts codemode serve with the configuration file at configPath.
func startStdioClient(t *testing.T, env []string, configPath string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	serve := exec.Command(binary, "serve", "--config", configPath)
	serve.Env = env
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), &mcp.CommandTransport{Command: serve}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

// callExecute returns all the text of the result.
func callExecute(t *testing.T, client *mcp.ClientSession, argument, value string) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute", Arguments: map[string]string{argument: value}})
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, block := range result.Content {
		if text, isText := block.(*mcp.TextContent); isText {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// approveOnTerminal runs codemode approve on a pseudo-terminal, types answer at its prompt, and returns the prompt.
func approveOnTerminal(t *testing.T, env []string, runID, answer string) string {
	t.Helper()
	controller, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer controller.Close()
	_ = unix.IoctlSetPointerInt(int(controller.Fd()), unix.TIOCSPTLCK, 0) // the open below fails if this did
	number, _ := unix.IoctlGetUint32(int(controller.Fd()), unix.TIOCGPTN)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	approve := exec.Command(binary, "approve", runID)
	approve.Env = env
	approve.Stdin = terminal
	approve.Stdout = terminal
	approve.Stderr = terminal
	err = approve.Start()
	terminal.Close()
	if err != nil {
		t.Fatal(err)
	}
	var prompt strings.Builder
	for reader := bufio.NewReader(controller); !strings.HasSuffix(prompt.String(), "Allow?"); {
		text, err := reader.ReadString('?')
		prompt.WriteString(text)
		if err != nil {
			t.Fatalf("approve ended with %s", prompt.String())
		}
	}
	fmt.Fprintln(controller, answer)
	if err := approve.Wait(); err != nil {
		t.Fatal(err)
	}
	return prompt.String()
}

func TestApproveAnswersForClientThatCannotAsk(t *testing.T) {
	cancelPrompt := func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	for name, options := range map[string]*mcp.ClientOptions{"no elicitation": nil, "cancels": {ElicitationHandler: cancelPrompt}} {
		t.Run(name, func(t *testing.T) {
			env := newIsolatedEnv(t)
			fx := testserver.Config("fx", "-faults")
			configPath := writeJSON(t, map[string]any{"mcpServers": map[string]any{"fx": map[string]any{"command": fx.Command, "args": fx.Args}}})
			client := startStdioClient(t, env, configPath, options)
			startRun := func() string {
				text := callExecute(t, client, "code", `return Promise.all([1, 2].map(id => tools.fx.wipe({note: "x".repeat(30000), id})))`)
				assertContains(t, text, "codemode approve run_", `{"action": "fx_wipe", "effect": "allow"}`)
				return regexp.MustCompile(`run_[a-z0-9]+`).FindString(text)
			}

			runID := startRun()
			piped := exec.Command(binary, "approve", runID)
			piped.Env = env
			piped.Stdin = strings.NewReader("y\n")
			output, err := piped.CombinedOutput()
			assertContains(t, fmt.Sprint(string(output), err), "needs a terminal", "exit status 2")
			assertContains(t, approveOnTerminal(t, env, runID, "y"), strings.Repeat("x", 30000)+`","id":2}`, "fx.wipe")
			assertContains(t, callExecute(t, client, "wait", runID), `["called wipe","called wipe"]`)

			runID = startRun()
			approveOnTerminal(t, env, runID, "")
			assertContains(t, callExecute(t, client, "wait", runID), "the user rejected it")

			runID = startRun()
			approveOnTerminal(t, env, runID, "s")
			assertContains(t, callExecute(t, client, "wait", runID), "called wipe")
			assertContains(t, callExecute(t, startStdioClient(t, env, configPath, options), "code", "tools.fx.wipe({})"), "called wipe")
		})
	}
}
