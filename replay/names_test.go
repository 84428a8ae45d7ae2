package replay_test

import (
	"context"
	"testing"

	"github.com/codemode/codemode"
)

func TestAliasMustResolveToRecordedTool(t *testing.T) {
	var tools []codemode.Tool
	for _, server := range []string{"a-b", "a_b", "c-d"} {
		for _, name := range []string{"get-x", "get_x", "get-y", "put-z", "put.z", "then", "then_", "3d-view"} {
			tools = append(tools, codemode.Func(server, name, "", func(context.Context, struct{}) (int, error) { return 1, nil }))
		}
	}
	host := newHost(t, codemode.Options{Tools: tools})
	p := newReplayer(t)
	for _, c := range []struct {
		recorded, edited string
		same             bool
	}{
		{`.c_d["get-y"]`, `["c-d"].get_y`, true},
		{`["c-d"]["get-x"]`, `.c_d["get-x"]`, true},
		{`.c_d.then__`, `["c-d"].then__`, true},
		{`.c_d["3d-view"]`, `.c_d["3d_view"]`, true},
		{`.c_d["get-x"]`, `.c_d.get_x`, false},
		{`.c_d["put-z"]`, `.c_d.put_z`, false},
		{`.c_d.then__`, `.c_d.then_`, false},
		{`["a-b"].get_y`, `.a_b.get_y`, false},
	} {
		script := func(path string) string { return "return tools" + path + "()" }
		text := recordRun(t, host, codemode.Request{Code: script(c.recorded)})
		p.assertVerdict(text, script(c.recorded))
		if c.same {
			p.assertVerdict(text, script(c.edited))
		} else {
			p.assertVerdict(text, script(c.edited), "was not recorded")
		}
	}
	p.assertVerdict(`{"calls": [{"tool": "a-b.get-x", "result": 1}], "expect": {"value": 1}}`, "return tools.a_b.get_x()")
}
