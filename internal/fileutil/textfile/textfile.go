// Package textfile reads text files in UTF-8, or in the encoding that a byte-order mark specifies.
//
// textfile.go decodes files, and json.go parses JSON with comments and trailing commas.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode/codemode/limits"
)

// A SyntaxError is an encoding or syntax error at a position in a text.
type SyntaxError struct {
	Line, Column int // 1-based; Column is 0 if unknown
	Reason       string
}

func (e *SyntaxError) Error() string {
	if e.Column == 0 {
		return fmt.Sprintf("line %d: %s", e.Line, e.Reason)
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// LineAt returns the 1-based number of the line that contains the byte at offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// Decode converts data to UTF-8 without a byte-order mark. Data that has no mark and is not UTF-8 causes a
// *SyntaxError, because guessing the encoding could silently change characters.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text, err
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == 0 || r == utf8.RuneError && size <= 1 {
			return nil, &SyntaxError{Line: LineAt(text, i), Reason: "the text is not UTF-8; save the file as UTF-8"}
		}
		i += size
	}
}

// ReadScript reads and decodes the script at path, or standard input if path is "-". It fails if the file is too
// large to fit in l.Source after decoding.
func ReadScript(path string, l limits.Limits) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return "", fmt.Errorf("cannot read the script: %w", err)
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, 2*int64(l.Source)+3)) // UTF-16 uses two bytes per ASCII character
	if err != nil {
		return "", fmt.Errorf("cannot read the script: %w", err)
	}
	if len(data) > 2*int(l.Source)+2 {
		err = l.SourceError()
	} else {
		data, err = Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return string(data), nil
}
