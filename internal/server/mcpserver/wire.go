package mcpserver

import (
	"encoding/base64"
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

const (
	featureCacheSize       = 64
	maxFeatureCacheKeySize = 4096
)

// An envelope holds the top-level members of a JSON-RPC message as raw JSON.
type envelope struct{ id, method, params []byte }

// parseEnvelope splits message. ok is false unless message is valid JSON-RPC 2.0 with only the members of a request or
// notification.
func parseEnvelope(message []byte) (e envelope, ok bool) {
	hasVersion := false
	for key, value := range rawjson.Members(message) {
		switch string(key) {
		case "jsonrpc":
			hasVersion = string(value) == `"2.0"`
		case "id":
			e.id = value
		case "method":
			e.method = value
		case "params":
			e.params = value
		default:
			return e, false
		}
	}
	return e, hasVersion && jsontext.Value(message).IsValid()
}

// parseCancellation returns the requestId of a notifications/cancelled message. ok is false for any other message.
func (e envelope) parseCancellation() (id jsonrpc.ID, ok bool) {
	if string(e.method) != `"notifications/cancelled"` {
		return jsonrpc.ID{}, false
	}
	return parseID(rawjson.Get(e.params, "requestId"))
}

// parseID parses a JSON-RPC id. ok is false unless raw is a string or an integer.
func parseID(raw []byte) (id jsonrpc.ID, ok bool) {
	var value any
	if len(raw) > 0 && raw[0] == '"' {
		value = rawjson.Text(raw)
	} else if _, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		value = json.Number(raw)
	}
	id, _ = jsonrpc.MakeID(value)
	return id, id.IsValid()
}

// isValidRawID reports whether raw, which may come from a malformed message, can be copied into a response as its id.
func isValidRawID(raw []byte) bool {
	_, ok := parseID(raw)
	return ok && jsontext.Value(raw).IsValid()
}

// A directCall is a call of execute that bypasses the SDK.
type directCall struct {
	executeRequest
	id            jsonrpc.ID
	rawID         []byte
	progressToken []byte // raw JSON; nil if absent
}

// parseDirectCall returns nil unless e is a call of execute that the SDK is certain to accept.
// For a legacy call it leaves the client field unset, because only the transport knows the session's capabilities.
func (s *Server) parseDirectCall(e envelope) *directCall {
	if string(e.method) != `"tools/call"` {
		return nil
	}
	call := &directCall{rawID: e.id}
	isExecute := false
	for key, value := range rawjson.Members(e.params) {
		switch string(key) {
		case "name":
			isExecute = string(value) == `"`+toolName+`"`
		case "arguments":
			call.arguments = value
		case "_meta":
			call.meta = value
		default:
			return nil
		}
	}
	var valid bool
	call.id, valid = parseID(e.id)
	if !valid || !isExecute || call.meta != nil && call.meta[0] != '{' {
		return nil
	}
	var version, capabilities, clientInfo []byte
	for key, value := range rawjson.Members(call.meta) {
		switch string(key) {
		case "progressToken":
			call.progressToken = value
			_, valid = parseID(value)
		case mcp.MetaKeyProtocolVersion:
			version = value
		case mcp.MetaKeyClientCapabilities:
			capabilities = value
		case mcp.MetaKeyClientInfo:
			clientInfo = value
		}
	}
	if valid && (version != nil || capabilities != nil) {
		call.client = s.parseModernFeatures(capabilities, clientInfo)
		valid = call.client.modern && string(version) == `"`+modernVersion+`"`
	}
	if !valid {
		return nil
	}
	return call
}

// parseModernFeatures decodes the capabilities and clientInfo that a modern client repeats in every request, and caches
// the result. It returns the zero value if they are malformed or longer than maxFeatureCacheKeySize.
func (s *Server) parseModernFeatures(capabilities, clientInfo []byte) clientFeatures {
	key := string(capabilities) + "\n" + string(clientInfo)
	features, cached := s.featureCache.Get(key)
	if cached || len(key) > maxFeatureCacheKeySize {
		return features
	}
	var decoded *mcp.ClientCapabilities
	err := jsonv1.Unmarshal(capabilities, &decoded)
	if err == nil && decoded != nil && isValidClientInfo(clientInfo) {
		features = newClientFeatures(decoded, true)
		roots := rawjson.Get(capabilities, "roots") // Only the SDK's own decoding fills RootsV2.
		features.supportsRoots = len(roots) > 0 && roots[0] == '{'
	}
	s.featureCache.Add(key, features)
	return features
}

// isValidClientInfo reports whether clientInfo is absent or decodes as an mcp.Implementation.
func isValidClientInfo(clientInfo []byte) bool {
	if clientInfo == nil {
		return true
	}
	var decoded *mcp.Implementation
	err := jsonv1.Unmarshal(clientInfo, &decoded)
	return err == nil && decoded != nil
}

// appendResponse appends the JSON-RPC response for result to dst, without a trailing newline.
func (s *Server) appendResponse(dst, rawID []byte, modern bool, result executeResult) []byte {
	dst = append(dst, `{"jsonrpc":"2.0","id":`...)
	dst = append(dst, rawID...)
	dst = append(dst, `,"result":{`...)
	if modern {
		dst = append(dst, s.modernResultPrefix...)
		if result.inputRequests != nil {
			inputRequests, _ := jsonv1.Marshal(result.inputRequests)
			dst = append(dst, `"resultType":"input_required","inputRequests":`...)
			dst = append(dst, inputRequests...)
			dst = append(dst, `,"requestState":`...)
			dst = rawjson.AppendQuoted(dst, result.requestState)
			return append(dst, "}}"...)
		}
		dst = append(dst, `"resultType":"complete",`...)
	}
	dst = append(dst, `"content":[`...)
	for i, block := range result.content {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendContentBlock(dst, block)
	}
	if result.isError {
		return append(dst, `],"isError":true}}`...)
	}
	return append(dst, "]}}"...)
}

func appendContentBlock(dst []byte, block run.Block) []byte {
	dst = append(dst, `{"type":"`...)
	dst = append(dst, block.Type...)
	if block.Type == "text" {
		dst = append(dst, `","text":`...)
		dst = rawjson.AppendQuoted(dst, block.Text)
		return append(dst, '}')
	}
	dst = append(dst, `","mimeType":`...)
	dst = rawjson.AppendQuoted(dst, block.MIMEType)
	dst = append(dst, `,"data":"`...)
	dst = base64.StdEncoding.AppendEncode(dst, block.Data)
	return append(dst, `"}`...)
}

func encodeProgressNotification(progressToken []byte, done float64, message string) []byte {
	dst := append([]byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":`), progressToken...)
	dst = append(dst, `,"progress":`...)
	dst = strconv.AppendFloat(dst, done, 'f', -1, 64)
	if message != "" {
		dst = append(dst, `,"message":`...)
		dst = rawjson.AppendQuoted(dst, message)
	}
	return append(dst, "}}"...)
}

// encodeErrorResponse returns a JSON-RPC error response. Its id is null if rawID is invalid.
func encodeErrorResponse(rawID []byte, code int, message string) []byte {
	if !isValidRawID(rawID) {
		rawID = []byte("null")
	}
	dst := append([]byte(`{"jsonrpc":"2.0","id":`), rawID...)
	dst = append(dst, `,"error":{"code":`...)
	dst = strconv.AppendInt(dst, int64(code), 10)
	dst = append(dst, `,"message":`...)
	dst = rawjson.AppendQuoted(dst, message)
	return append(dst, "}}"...)
}
