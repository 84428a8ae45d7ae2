package replay

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	lineWidth = 110

	// maxIndent keeps the text of a deep value from growing with the square of its depth.
	maxIndent = 24
)

// getLenientOptions accepts duplicate names and invalid UTF-8, which tools may send and scripts accept.
func getLenientOptions() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
}

// formatJSON encodes part, indented for the given nesting depth.
func formatJSON(part any, depth int) ([]byte, error) {
	compact, err := json.Marshal(part, getLenientOptions(), json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encoding the recording as JSON: %w", err)
	}
	return bytes.ToValidUTF8(appendIndented(nil, compact, depth), []byte("\uFFFD")), nil
}

// appendIndented indents compact JSON. A container that fits in lineWidth stays on one line.
func appendIndented(out, value []byte, depth int) []byte {
	if !rawjson.StartsContainer(value) || len(value) == 2 {
		return append(out, value...)
	}
	start := len(out)
	if depth >= maxIndent {
		return appendSingleLine(out, value)
	} else if depth > 0 && len(value) < lineWidth {
		out = appendSingleLine(out, value)
		if len(out)-bytes.LastIndexByte(out, '\n') <= lineWidth {
			return out
		}
	}
	out = append(out[:start], value[0])
	for i := 1; i < len(value); i++ {
		out = appendNewline(out, depth+1)
		end := rawjson.SkipValue(value, i)
		if value[0] == '{' {
			out = append(append(out, value[i:end]...), ": "...)
			i = end + 1
			end = rawjson.SkipValue(value, end+1)
		}
		out = appendIndented(out, value[i:end], depth+1)
		i = end
		if value[i] == ',' {
			out = append(out, ',')
		}
	}
	return append(appendNewline(out, depth), value[len(value)-1])
}

func appendNewline(out []byte, depth int) []byte {
	out = append(out, '\n')
	for range depth {
		out = append(out, "  "...)
	}
	return out
}

func appendSingleLine(out, value []byte) []byte {
	for i := 0; i < len(value); i++ {
		switch c := value[i]; c {
		case '"':
			end := rawjson.SkipValue(value, i)
			out = append(out, value[i:end]...)
			i = end - 1
		case ',', ':':
			out = append(out, c, ' ')
		default:
			out = append(out, c)
		}
	}
	return out
}

func (d *recordingFile) marshal() ([]byte, error) {
	text, err := formatJSON(d, 0)
	if err != nil {
		return nil, err
	}
	return append(text, '\n'), nil
}
