package run

import "github.com/codemode/codemode/internal/rawjson"

// A Reply is the result of a call, in the bytes that it came as.
type Reply struct {
	Kind ReplyKind
	Data []byte

	// ErrorProperties is nil, or for a ReplyError a JSON object whose members the script's error gets, such as status.
	ErrorProperties []byte `json:",omitzero"`
}

// JSON returns the value that the script gets as JSON, or nil for an error.
func (r Reply) JSON() []byte {
	switch r.Kind {
	case ReplyError:
		return nil
	case ReplyText:
		content, _ := rawjson.AppendUnquoted(nil, r.Data)
		if !rawjson.StartsContainer(content) {
			break
		}
		if rawjson.Valid(content) {
			return content
		}
		if finite := rawjson.ReplaceNonFinite(content); rawjson.Valid(finite) {
			return finite
		}
	}
	return r.Data
}

// A ReplyKind says how to read a Reply's data.
type ReplyKind byte

// The kinds of reply.
const (
	ReplyJSON  ReplyKind = iota // JSON, which is the value
	ReplyText                   // a JSON string; its content is the value, parsed if it is a JSON object or array
	ReplyError                  // plain text: the message with which the call rejects
)
