//go:build integration

package integration

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

const acrossThreeServers = `
interface Note { name: string; words: number }
const listing = await tools.files.list_directory({path: "DIRECTORY"});
const names = listing.content.split("\n").map((line: string) => line.replace("[FILE] ", "")).sort();
const notes: Note[] = await Promise.all(names.map(async (name: string) => {
  const {content} = await tools.files.read_text_file({path: "DIRECTORY/" + name});
  return {name, words: content.trim().split(/\s+/).length};
}));
await tools.memory.create_entities({
  entities: notes.map(note => ({name: note.name, entityType: "note", observations: [note.words + " words"]})),
});
return {notes, sum: await tools.everything["get-sum"]({a: notes[0].words, b: notes[1].words})};`

// TestMCPInspector has the protocol's reference client in front of codemode and its reference servers behind.
func TestMCPInspector(t *testing.T) {
	notes := t.TempDir()
	graph := filepath.Join(t.TempDir(), "memory.jsonl")
	writeFiles(t, notes, map[string]string{"plan.md": "ship it on Friday\n", "résumé.txt": "naïve café owner\n"})
	servers := writeJSON(t, map[string]any{"mcpServers": map[string]any{
		"files":      map[string]any{"command": findNPMProgram(t, "mcp-server-filesystem"), "args": []string{notes}},
		"memory":     map[string]any{"command": findNPMProgram(t, "mcp-server-memory"), "env": map[string]string{"MEMORY_FILE_PATH": graph}},
		"everything": map[string]any{"url": startEverythingServer(t)},
	}})
	client := writeJSON(t, map[string]any{"mcpServers": map[string]any{
		"codemode": map[string]any{"command": binary, "args": []string{"serve", "--config", servers}},
	}})
	env := newIsolatedEnv(t)
	inspect := func(result any, args ...string) {
		t.Helper()
		args = append([]string{"--cli", "--config", client, "--server", "codemode"}, args...)
		if err := json.Unmarshal([]byte(runCommand(t, "", env, findNPMProgram(t, "mcp-inspector"), args...)), result); err != nil {
			t.Fatal(err)
		}
	}

	var called struct {
		Content []struct{ Text string }
		IsError bool
	}
	inspect(&called, "--method", "tools/call", "--tool-name", "execute", "--tool-arg", "code="+strings.ReplaceAll(acrossThreeServers, "DIRECTORY", notes))
	const expected = `{"notes":[{"name":"plan.md","words":4},{"name":"résumé.txt","words":3}],"sum":"The sum of 4 and 3 is 7."}`
	if called.IsError || len(called.Content) == 0 || called.Content[0].Text != expected {
		t.Fatalf("got %+v, expected %s", called, expected)
	}
	assertContains(t, readTextFile(t, graph), `"plan.md"`, `"4 words"`, `"résumé.txt"`, `"3 words"`)

	var listed struct {
		Tools []struct{ Name, Description string }
	}
	inspect(&listed, "--method", "tools/list", "--strict")
	if len(listed.Tools) != 1 || listed.Tools[0].Name != "execute" {
		t.Fatalf("got %+v, expected execute alone", listed.Tools)
	}
	assertContains(t, listed.Tools[0].Description, "files", "memory", "everything")
}
