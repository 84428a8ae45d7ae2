package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
)

// maxToolNameLength is the longest tool name that model providers accept.
const maxToolNameLength = 64

// A redirectedCall is a tools/call for the name of an upstream tool, which the SDK's handler for execute serves.
// It travels there in the context, under redirectedCallKey.
type redirectedCall struct {
	tool     *catalog.Entry
	isDirect bool // the tool is listed beside execute; otherwise the call gets advice
}

type redirectedCallKey struct{}

// formatDirectName returns the name under which a tool is listed beside execute, such as tracker_search_issues.
func formatDirectName(tool *catalog.Entry) string {
	name := policy.FormatAction(tool.Server, tool.Name)
	if len(name) <= maxToolNameLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", name[:maxToolNameLength-9], sum[:4])
}

// findDirectTools returns the tools that their servers list under "direct". Of two with one name, the first counts.
func findDirectTools(tools *catalog.Catalog) (direct []*catalog.Entry) {
	names := map[string]bool{toolName: true}
	for _, namespace := range tools.Namespaces() {
		server, _ := tools.Server(namespace)
		for _, name := range server.Direct {
			if tool := tools.Lookup(namespace, name); tool != nil && !names[formatDirectName(tool)] {
				names[formatDirectName(tool)] = true
				direct = append(direct, tool)
			}
		}
	}
	return direct
}

// listDirectTools returns the definitions that tools/list has beside execute.
func (s *Server) listDirectTools(ctx context.Context, caller, sessionID string) (definitions []*mcp.Tool) {
	if s.GetCatalog == nil {
		return nil
	}
	tools, err := s.GetCatalog(ctx, caller, sessionID)
	if err != nil { // the description of execute reports it
		return nil
	}
	for _, tool := range findDirectTools(tools) {
		definition := &mcp.Tool{
			Name: formatDirectName(tool), Title: tool.Title, Description: tool.Description, InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint: !tool.IsWrite(), DestructiveHint: new(tool.Effect == catalog.Destructive), IdempotentHint: tool.Idempotent,
			},
		}
		// There is no output schema, since the result of a call that yields would not match it.
		if rawjson.Text(rawjson.Get(tool.InputSchema, "type")) == "object" && rawjson.Valid(tool.InputSchema) {
			definition.InputSchema = tool.InputSchema
		}
		definitions = append(definitions, definition)
	}
	return definitions
}

// redirectToolCall is SDK middleware that passes a call of a name that the SDK's server does not have to the handler of execute.
func (s *Server) redirectToolCall(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		call, isCall := request.(*mcp.CallToolRequest)
		rpcErr, isRPCError := errors.AsType[*jsonrpc.Error](err)
		if !isCall || !isRPCError || !strings.HasPrefix(rpcErr.Message, "unknown tool") || s.GetCatalog == nil {
			return result, err
		}
		scope := s.resolveScope(ctx, call.Session, call.Extra)
		tools, err := s.GetCatalog(ctx, scope.caller, resolveSessionID(encodeMeta(call.Params.Meta), scope.sessionID))
		if err != nil {
			return nil, err
		}
		redirected := resolveToolName(tools, call.Params.Name)
		if redirected.tool == nil {
			return nil, &jsonrpc.Error{Code: rpcErr.Code, Message: rpcErr.Message + `: call execute with {"code": "return search({query: ...})"} to find a tool`}
		}
		call.Params.Name = toolName
		return next(context.WithValue(ctx, redirectedCallKey{}, redirected), method, call)
	}
}

// resolveToolName accepts a direct name, a path, a name with a client's prefix such as mcp__git__status, and a bare tool name.
func resolveToolName(tools *catalog.Catalog, name string) redirectedCall {
	direct := findDirectTools(tools)
	if index := slices.IndexFunc(direct, func(tool *catalog.Entry) bool { return formatDirectName(tool) == name }); index >= 0 {
		return redirectedCall{tool: direct[index], isDirect: true}
	}
	folded := fuzzy.Fold(name)
	var bareMatch *catalog.Entry
	for _, tool := range tools.Entries() {
		if strings.HasSuffix(folded, fuzzy.Fold(tool.Server+tool.Name)) {
			return redirectedCall{tool: tool}
		}
		if bareMatch == nil && folded == fuzzy.Fold(tool.Name) {
			bareMatch = tool
		}
	}
	return redirectedCall{tool: bareMatch}
}

// formatAdvice tells a model how to make the call through execute.
func (c redirectedCall) formatAdvice() string {
	code := rawjson.AppendQuoted(nil, "return await "+c.tool.Path+"({...})")
	return fmt.Sprintf("Nothing was called: this tool is available only inside a script. Call execute with {\"code\": %s}.\n%s", code, c.tool.Signature(nil))
}

// rewriteAsScript makes call run a script that calls the tool once, so that permissions, history and yielding apply to it.
func (c redirectedCall) rewriteAsScript(call *executeRequest) {
	call.directInput = []byte("{}")
	if rawjson.StartsContainer(call.arguments) {
		call.directInput = rawjson.AppendCompact(nil, call.arguments)
	}
	// A repeated script can attach to an earlier run, so scripts with different inputs must differ.
	code := fmt.Sprintf("return await %s.raw(input) // %.8x", c.tool.Path, sha256.Sum256(call.directInput))
	call.arguments = fmt.Appendf(nil, `{"code":%s}`, rawjson.AppendQuoted(nil, code))
}

// decodeDirectResult returns the MCP result that the script of a direct call returned, or nil if the SDK cannot represent it.
func decodeDirectResult(raw []byte) *mcp.CallToolResult {
	var decoded mcp.CallToolResult
	if err := jsonv1.Unmarshal(raw, &decoded); err != nil {
		return nil
	}
	result := &mcp.CallToolResult{Content: decoded.Content, IsError: decoded.IsError}
	if structured := rawjson.Get(raw, "structuredContent"); structured != nil {
		result.StructuredContent = json.RawMessage(structured) // with its key order and large integers
	}
	return result
}
