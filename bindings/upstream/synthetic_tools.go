package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
)

// The MCP methods that a tool call can map to.
const (
	methodCallTool      = "tools/call"
	methodListResources = "resources/list"
	methodReadResource  = "resources/read"
	methodListPrompts   = "prompts/list"
	methodGetPrompt     = "prompts/get"
)

// addSyntheticTools exposes a server's resources and prompts as tools, so that callers need only one code path.
func (t *toolList) addSyntheticTools(resources, prompts bool) {
	const text = `{"type":"string"}`
	object := func(properties, required string) string {
		return `{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`
	}
	array := func(item string) string { return `{"type":"array","items":` + item + `}` }
	described := `"name":` + text + `,"description":` + text
	if resources {
		t.addSyntheticTool(methodListResources, "list_resources", "List this server's resources and URI templates.", object("", ""), object(
			`"resources":`+array(object(`"uri":`+text+`,`+described+`,"mimeType":`+text, `"uri","name"`))+
				`,"resourceTemplates":`+array(object(`"uriTemplate":`+text+`,`+described, `"uriTemplate","name"`)), `"resources","resourceTemplates"`))
		t.addSyntheticTool(methodReadResource, "read_resource", "Read one of this server's resources by its URI. A blob is in base64.", object(`"uri":`+text, `"uri"`),
			object(`"contents":`+array(object(`"uri":`+text+`,"mimeType":`+text+`,"text":`+text+`,"blob":`+text, `"uri"`)), `"contents"`))
	}
	if prompts {
		t.addSyntheticTool(methodListPrompts, "list_prompts", "List this server's prompts.", object("", ""),
			object(`"prompts":`+array(object(described+`,"arguments":`+array(object(described+`,"required":{"type":"boolean"}`, `"name"`)), `"name"`)), `"prompts"`))
		t.addSyntheticTool(methodGetPrompt, "get_prompt", "Get one of this server's prompts, filled in with its arguments.",
			object(`"name":`+text+`,"arguments":{"type":"object","additionalProperties":`+text+`}`, `"name"`),
			object(`"description":`+text+`,"messages":`+array(object(`"role":`+text+`,"content":`+object(`"type":`+text+`,"text":`+text, `"type"`), `"role","content"`)), `"messages"`))
	}
}

// addSyntheticTool adds a tool that maps to method. input and output are JSON schemas.
func (t *toolList) addSyntheticTool(method, name, description, input, output string) {
	// Avoid the name of a real tool, including its underscored form.
	for slices.ContainsFunc(t.tools, func(tool catalog.Tool) bool { return catalog.ReplacePunctuation(tool.Name) == name }) {
		name = "mcp_" + name
	}
	if t.syntheticMethods == nil {
		t.syntheticMethods = map[string]string{}
	}
	t.syntheticMethods[name] = method
	t.tools = append(t.tools, catalog.Tool{
		Name: name, Description: description, InputSchema: []byte(input), OutputSchema: []byte(output),
		Effect: catalog.ReadOnly, EffectOrigin: catalog.Declared,
	})
}

// getMethod returns the MCP method that implements tool.
func (t *toolList) getMethod(tool string) string {
	if method, ok := t.syntheticMethods[tool]; ok {
		return method
	}
	return methodCallTool
}

// appendSyntheticParams appends the members of input that resources/read and prompts/get accept, each followed by a
// comma.
func appendSyntheticParams(body, input []byte) []byte {
	for key, value := range rawjson.Members(input) {
		if name := string(key); name == "uri" || name == "name" || name == "arguments" {
			body = fmt.Appendf(body, `"%s":%s,`, name, value)
		}
	}
	return body
}

// wrapAsToolResult returns a tool result whose structuredContent is result without its protocol members.
func wrapAsToolResult(result []byte) []byte {
	wrapped := append(make([]byte, 0, len(result)+64), `{"content":[],"structuredContent":{`...)
	separator := ""
	for key, value := range rawjson.Members(result) {
		if !slices.Contains([]string{"_meta", "resultType", "ttlMs", "cacheScope"}, string(key)) {
			wrapped = append(wrapped, separator...)
			wrapped = rawjson.AppendQuoted(wrapped, key)
			wrapped = append(wrapped, ':')
			wrapped = append(wrapped, value...)
			separator = ","
		}
	}
	return append(wrapped, "}}"...)
}

// startListCall fetches all pages of a list method on a new goroutine, and completes call with them.
func (c *connection) startListCall(call *callState, method string) {
	s := c.server
	call.sent = true
	s.runInBackground(call, func(ctx context.Context) {
		result, err := c.listResourcesOrPrompts(ctx, method, call.Meta)
		if err == nil {
			result = wrapAsToolResult(result)
		}
		s.mu.Lock()
		defer s.dispatchAndUnlock()
		call.sent = !errors.Is(err, transport.ErrSessionExpired)
		if err == nil {
			s.completeCall(call, bindings.Result{Raw: result})
		} else if !call.completed {
			c.retryOrFailCall(call, err)
		}
	})
}

// listResourcesOrPrompts returns the result of list_prompts or list_resources. The latter includes the templates.
func (c *connection) listResourcesOrPrompts(ctx context.Context, method string, meta []byte) ([]byte, error) {
	if method == methodListPrompts {
		prompts, _, err := c.listAllPages(ctx, method, "prompts", meta)
		return fmt.Appendf(nil, `{"prompts":%s}`, prompts), err
	}
	resources, _, err := c.listAllPages(ctx, method, "resources", meta)
	if err != nil {
		return nil, err
	}
	templates, _, err := c.listAllPages(ctx, "resources/templates/list", "resourceTemplates", meta)
	if hasCode(err, jsonrpc.CodeMethodNotFound) {
		templates = []byte("[]")
		err = nil
	}
	return fmt.Appendf(nil, `{"resources":%s,"resourceTemplates":%s}`, resources, templates), err
}
