package transport

import (
	"bytes"
	"strconv"

	"github.com/codemode/codemode/internal/ipc/linereader"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	// largeMessageSize is the size from which a result is located by the members around it, without scanning it.
	largeMessageSize = 16 << 10

	// maxEnvelopeSize is the allowance for the other members of a message whose result has the maximum size.
	maxEnvelopeSize = 1 << 10
)

// A Message holds the members of a JSON-RPC message. One that is absent is nil.
// In a large message, Result extends past its object if a later member is also an object.
type Message struct {
	ID, Method, Params, Result, Error []byte

	More            bool  // another whole line has already been read
	StreamRequestID int64 // the request on whose HTTP stream it came, or zero

	hasVersion bool
}

// ParseID parses a request id or progress token of this client. Some servers echo it as a string. It returns 0 for any
// other value.
func ParseID(id []byte) int64 {
	number, _ := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	return number
}

func (m *Message) setMember(key, value []byte) {
	switch string(key) {
	case "jsonrpc":
		m.hasVersion = true
	case "id":
		m.ID = value
	case "method":
		m.Method = value
	case "params":
		m.Params = value
	case "result":
		m.Result = value
	case "error":
		if string(value) != "null" {
			m.Error = value
		}
	}
}

// parseMessage splits data into its members. ok is false if data is not exactly one JSON-RPC message; m then holds the
// members before the error.
func parseMessage(data []byte) (m Message, ok bool) {
	data = bytes.TrimSpace(data)
	i := 0
	for opener := byte('{'); i < len(data) && data[i] == opener; opener = ',' {
		key, start := rawjson.KeyAt(data, i+1)
		if len(data) >= largeMessageSize && string(key) == "result" && start < len(data) && data[start] == '{' {
			if rest, end := m.parseTrailingMembers(data); end > start && rest.hasVersion && rest.ID != nil {
				rest.Result = data[start:end]
				return rest, true
			}
		}
		end := rawjson.SkipValue(data, start)
		if end < 0 {
			return m, false
		}
		m.setMember(key, data[start:end])
		i = rawjson.SkipSpace(data, end)
	}
	return m, i == len(data)-1 && data[i] == '}' && m.hasVersion && (m.Method != nil || m.Result != nil || m.Error != nil)
}

// parseTrailingMembers returns m with the scalar members that follow the last nested object of data, and the end
// offset of that object, or -1.
func (m Message) parseTrailingMembers(data []byte) (Message, int) {
	last := len(data) - 1
	if last < 0 || data[last] != '}' {
		return m, -1
	}
	end := bytes.LastIndexByte(data[:last], '}') + 1
	i := rawjson.SkipSpace(data, end)
	for data[i] == ',' {
		key, start := rawjson.KeyAt(data[:last], i+1)
		i = rawjson.SkipValue(data[:last], start)
		if i < 0 {
			return m, -1
		}
		m.setMember(key, data[start:i])
		i = rawjson.SkipSpace(data, i)
	}
	if end == 0 || i != last {
		return m, -1
	}
	return m, end
}

// findResponseID returns the request id of an oversized response, given its first and last bytes, or 0.
func findResponseID(head, tail []byte) int64 {
	m, _ := parseMessage(head)
	if m.ID == nil {
		m, _ = m.parseTrailingMembers(bytes.TrimSpace(tail))
	}
	if m.Method != nil {
		return 0
	}
	return ParseID(m.ID)
}

// deliverLine delivers a line, or fails its request if the line exceeds the limit.
func deliverLine(receiver Receiver, line linereader.Line, more bool, streamRequestID int64) {
	if line.Head == nil {
		deliverMessages(receiver, line.Data, more, streamRequestID)
	} else if id := findResponseID(line.Head, line.Data); id != 0 {
		receiver.FailRequest(id, ErrTooLarge, true)
	} else {
		receiver.ReportInvalidOutput(line.Head)
	}
}

// deliverMessages passes the message or batch in data to receiver, and reports anything else as invalid output.
func deliverMessages(receiver Receiver, data []byte, more bool, streamRequestID int64) {
	m, ok := parseMessage(data)
	if !ok && !m.hasVersion {
		batch := false
		for element := range rawjson.Elements(data) {
			if inner, ok := parseMessage(element); ok {
				inner.More = more
				inner.StreamRequestID = streamRequestID
				batch = true
				receiver.Receive(inner)
			}
		}
		if batch || len(bytes.TrimSpace(data)) == 0 {
			return
		}
		// Text printed without a newline, or a byte-order mark, is followed by the next message.
		if start := bytes.Index(data, []byte(`{"result"`)); start > 0 {
			m, ok = parseMessage(data[start:])
		}
		if start := bytes.Index(data, []byte(`{"jsonrpc"`)); start > 0 && !ok {
			m, ok = parseMessage(data[start:])
		}
		ok = ok && m.Method == nil // a request after other text is the server's log of one of ours
	}
	m.More = more
	m.StreamRequestID = streamRequestID
	if ok {
		accepted := receiver.Receive(m)
		if accepted {
			return
		}
	}
	receiver.ReportInvalidOutput(data)
	if !ok && m.hasVersion && m.Method == nil && ParseID(m.ID) != 0 {
		receiver.FailRequest(ParseID(m.ID), errMalformed, true)
	}
}
