package mcpserver

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/internal/rawjson"
)

// encodeOversizedResponse returns the response to a message that exceeds MaxMessageSize. Only its first bytes (head)
// and last bytes (tail) are available.
func (s *Server) encodeOversizedResponse(head, tail []byte, modern bool) []byte {
	findMember := func(name string) []byte {
		if value := rawjson.Get(head, name); value != nil {
			return value
		}
		return findMemberInTail(tail, name)
	}
	rawID := findMember("id")
	if isValidRawID(rawID) && string(findMember("method")) == `"tools/call"` {
		return s.appendResponse(nil, rawID, modern, newErrorResult("LimitError: "+s.Limits.SourceError().Error()))
	}
	return encodeErrorResponse(rawID, jsonrpc.CodeInvalidRequest, fmt.Sprintf("The message is larger than %v.", MaxMessageSize(s.Limits)))
}

// findMemberInTail returns the value of the top-level member name in the last bytes of a JSON object, or nil.
// A match is top-level if "{" followed by the bytes from that match on is valid JSON.
func findMemberInTail(tail []byte, name string) []byte {
	key := []byte(`"` + name + `"`)
	for index := len(tail); ; {
		index = bytes.LastIndex(tail[:index], key)
		if index < 0 {
			return nil
		}
		if candidate := append([]byte("{"), tail[index:]...); jsontext.Value(candidate).IsValid() {
			return rawjson.Get(candidate, name)
		}
	}
}
