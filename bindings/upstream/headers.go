package upstream

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
)

const methodHeader = "Mcp-Method"

func (c *connection) isStreamableHTTP() bool {
	_, ok := c.transport.(*transport.Streamable)
	return ok
}

// buildHeader returns the MCP HTTP headers for a message, or nil for other transports. call may be nil.
func (c *connection) buildHeader(method string, call *callState) http.Header {
	if !c.isStreamableHTTP() || c.version == "" {
		return nil
	}
	header := http.Header{transport.VersionHeader: {c.version}}
	if !c.isModern() || method == "" {
		return header
	}
	header.Set(methodHeader, method)
	switch method {
	case methodCallTool:
		header.Set("Mcp-Name", encodeHeaderValue(call.Tool))
		for _, m := range c.getTools().paramHeaders[call.Tool] {
			if text, ok := m.extractValue(call.Input); ok {
				header.Set(m.header, encodeHeaderValue(text))
			}
		}
	case methodReadResource:
		header.Set("Mcp-Name", encodeHeaderValue(rawjson.Text(rawjson.Get(call.Input, "uri"))))
	case methodGetPrompt:
		header.Set("Mcp-Name", encodeHeaderValue(rawjson.Text(rawjson.Get(call.Input, "name"))))
	}
	return header
}

// encodeHeaderValue encodes text in base64 if an HTTP header cannot carry it verbatim.
func encodeHeaderValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || strings.TrimSpace(text) != text || strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}
