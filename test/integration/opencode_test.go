//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/codemode/codemode/internal/testutil/testserver"
)

// A scriptedModel is an OpenAI-compatible endpoint that calls codemode's execute once and then stops.
type scriptedModel struct {
	script string

	mu                  sync.Mutex
	turns               int
	description, result string
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Tools []struct {
			Function struct{ Name, Description string }
		}
		Messages []struct {
			Call    string `json:"tool_call_id"`
			Content any
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turns++
	for _, tool := range request.Tools {
		if tool.Function.Name == "cm_execute" {
			m.description = tool.Function.Description
		}
	}
	for _, message := range request.Messages {
		if message.Call == "the_script" {
			m.result = fmt.Sprint(message.Content)
		}
	}
	switch {
	case m.result != "" || m.turns > 100:
		streamTurn(w, "stop", map[string]any{"content": "Done."})
	case m.description != "":
		streamToolCall(w, "the_script", "cm_execute", map[string]any{"code": m.script})
	default: // OpenCode's first turn does not wait for its MCP servers
		time.Sleep(300 * time.Millisecond)
		streamToolCall(w, fmt.Sprint("wait_", m.turns), "read", map[string]any{"path": "opencode.json", "limit": m.turns})
	}
}

func streamToolCall(w http.ResponseWriter, id, name string, input map[string]any) {
	arguments, _ := json.Marshal(input)
	streamTurn(w, "tool_calls", map[string]any{"tool_calls": []any{map[string]any{
		"index": 0, "id": id, "type": "function", "function": map[string]any{"name": name, "arguments": string(arguments)},
	}}})
}

func streamTurn(w http.ResponseWriter, reason string, delta map[string]any) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, choice := range []map[string]any{{"index": 0, "delta": delta}, {"index": 0, "delta": struct{}{}, "finish_reason": reason}} {
		chunk, _ := json.Marshal(map[string]any{"id": "turn", "object": "chat.completion.chunk", "model": "m", "choices": []any{choice}})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
	}
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// runOpenCode runs the real OpenCode, headless, with codemode as its only MCP server, and returns its events.
func runOpenCode(t *testing.T, model *scriptedModel) string {
	t.Helper()
	opencode, _ := filepath.Abs("node_modules/@opencode/cli-linux-x64/bin/opencode")
	endpoint := httptest.NewServer(model)
	defer endpoint.Close()

	fx := testserver.Config("fx", "-faults")
	servers := writeJSON(t, map[string]any{"mcpServers": map[string]any{"fx": map[string]any{"command": fx.Command, "args": fx.Args}}})
	project := t.TempDir()
	writeFiles(t, project, map[string]string{"opencode.json": fmt.Sprintf(`{
		"update": "disable", "share": "disabled", "snapshots": false, "model": "fake/m",
		"providers": {"fake": {
			"package": "@opencode/ai/providers/openai-compatible",
			"settings": {"baseURL": %q, "apiKey": "x"},
			"models": {"m": {"limit": {"context": 200000, "output": 8000}}}}},
		"mcp": {"servers": {"cm": {"type": "local", "codemode": false, "command": [%q, "serve", "--config", %q]}}}}`,
		endpoint.URL+"/v1", binary, servers)})
	env := append(newIsolatedEnv(t), "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_FREE_MODELS=1")
	return runCommand(t, project, env, opencode, "run", "--standalone", "--auto", "--format", "json", "--title", "t", "-m", "fake/m", "go")
}

func TestOpenCodeSessionReachesTheUpstream(t *testing.T) {
	model := &scriptedModel{script: `
		const {meta}: {meta: Record<string, string>} = await tools.fx.meta({});
		return "the upstream saw <" + meta["ai.opencode/sessionID"] + ">";`}
	events := runOpenCode(t, model)

	var first struct{ SessionID string }
	if err := json.NewDecoder(strings.NewReader(events)).Decode(&first); err != nil || first.SessionID == "" {
		t.Fatalf("no session id (%v) in:\n%s", err, events)
	}
	model.mu.Lock()
	defer model.mu.Unlock()
	assertContains(t, model.description, "fx")
	assertContains(t, model.result, "the upstream saw <"+first.SessionID+">")
}

// Headless OpenCode offers elicitation and never answers one, so the run yields after limits.yield.
func TestHeadlessOpenCodeLearnsHowToApprove(t *testing.T) {
	t.Parallel()
	model := &scriptedModel{script: "return tools.fx.wipe({})"}
	runOpenCode(t, model)
	model.mu.Lock()
	defer model.mu.Unlock()
	assertContains(t, model.result, "codemode approve run_", "fx_wipe")
}
