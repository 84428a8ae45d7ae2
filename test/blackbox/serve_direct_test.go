package blackbox_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/testutil/testserver"
)

func TestDirectToolsAreListedAndCalledUnderPermissions(t *testing.T) {
	server := testserver.Config("fy", "-faults")
	server.Direct = []string{"echo", "wipe", "counter", "absent"}
	options := codemode.Options{Servers: []codemode.Server{server}, Permissions: []codemode.Rule{{Action: "fy_counter", Effect: policy.Deny}}}
	for _, transportName := range []string{"stdio", "http", "mounted"} {
		for _, era := range []string{legacyEra, modernEra} {
			t.Run(transportName+"/"+era, func(t *testing.T) {
				session := connectClient(t, newServedHost(t, options).newTransport(t, transportName), era, nil)
				var names []string
				for tool, err := range session.Tools(t.Context(), nil) {
					if err != nil {
						t.Fatal(err)
					}
					names = append(names, tool.Name)
				}
				if !slices.Equal(names[len(names)-2:], []string{"fy_echo", "fy_wipe"}) {
					t.Errorf("the tools are %q", names)
				}
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "fy_echo", Arguments: map[string]any{"n": 1}})
				if err != nil || fmt.Sprint(result.StructuredContent) != "map[n:1]" {
					t.Errorf("got %+v, %v", result, err)
				}
				callByName := func(name string) string {
					return callForText(t, session, &mcp.CallToolParams{Name: name, Arguments: map[string]any{"n": "one"}})
				}
				assertContains(t, callByName("fy_echo"), "error: ", "n?: number")
				assertContains(t, callByName("mcp__fy__paint"), "error: ", "tools.fy.paint({...})", "colour")
				assertContains(t, callByName("fy_counter"), "refused: ", "unknown tool", "search(")
				if transportName != "http" { // there the API can be asked
					assertContains(t, callByName("fy_wipe"), "error: ", "permission")
				}
			})
		}
	}
}
