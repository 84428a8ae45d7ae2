package bindings

import (
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// callerKey is the _meta key of the authenticated caller. Callers choose their session ids, so a server that keeps
// state by session needs it to tell their sessions apart.
const callerKey = "codemode/caller"

// buildMeta returns the _meta of every call of a run: its session and caller, and the request's own keys.
func buildMeta(request *run.Request) []byte {
	meta := append(make([]byte, 0, 96), `{"`+run.SessionKey+`":`...)
	meta = rawjson.AppendQuoted(meta, request.Session)
	if request.Caller != "" {
		meta = append(meta, `,"`+callerKey+`":`...)
		meta = rawjson.AppendQuoted(meta, request.Caller)
	}
	for key, value := range rawjson.Members(request.Meta) {
		if isReservedMetaKey(string(key)) {
			continue
		}
		meta = rawjson.AppendQuoted(append(meta, ','), key)
		meta = rawjson.AppendCompact(append(meta, ':'), value)
	}
	return append(meta, '}')
}

// isReservedMetaKey reports whether the gateway sets key itself. MCP reserves each prefix whose second
// label is "modelcontextprotocol" or "mcp".
func isReservedMetaKey(key string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	_, rest, _ := strings.Cut(prefix, ".")
	secondLabel, _, _ := strings.Cut(rest, ".")
	hasProtocolPrefix := hasPrefix && (secondLabel == "modelcontextprotocol" || secondLabel == "mcp")
	return hasProtocolPrefix || key == run.SessionKey || key == callerKey || key == "progressToken"
}
