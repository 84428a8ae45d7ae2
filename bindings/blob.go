package bindings

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode/codemode/internal/rawjson"
)

// decodeTextBlobs returns an MCP result in which each embedded resource whose blob is a text file has that text instead.
// It must run before redaction, so that a secret is found whatever the character set of the file.
func decodeTextBlobs(raw []byte) []byte {
	if !bytes.Contains(raw, []byte(`"blob"`)) {
		return raw
	}
	var decoded []byte
	copiedEnd := 0
	rawjson.WalkObject(raw, rawjson.SkipSpace(raw, 0), func(key []byte, start int) int {
		if string(key) != "content" || start >= len(raw) || raw[start] != '[' {
			return rawjson.SkipValue(raw, start)
		}
		return rawjson.WalkArray(raw, start, func(start int) int {
			end := rawjson.SkipValue(raw, start)
			if end < 0 {
				return end
			}
			if text, isText := decodeTextResource(rawjson.Get(raw[start:end], "resource")); isText {
				decoded = append(decoded, raw[copiedEnd:start]...)
				decoded = fmt.Appendf(decoded, `{"type":"text","text":%s}`, rawjson.AppendQuoted(nil, text))
				copiedEnd = end
			}
			return end
		})
	})
	if decoded == nil {
		return raw
	}
	return append(decoded, raw[copiedEnd:]...)
}

// decodeTextResource returns the content of a blob resource, if its bytes are text. Servers often declare such a file
// as application/octet-stream, so the media type only supplies the character set and excludes media and PDF.
func decodeTextResource(resource []byte) (text []byte, isText bool) {
	blob := rawjson.Get(resource, "blob")
	mediaType, parameters, _ := mime.ParseMediaType(rawjson.Text(rawjson.Get(resource, "mimeType")))
	isMedia := strings.HasPrefix(mediaType, "audio/") || strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml"
	if blob == nil || isMedia || mediaType == "application/pdf" || rawjson.Get(resource, "text") != nil {
		return nil, false
	}
	data, err := decodeBase64(rawjson.Text(blob))
	if err != nil {
		return nil, false
	}
	charset, err := htmlindex.Get(parameters["charset"])
	if err != nil {
		charset = encoding.Nop
	}
	text, _, err = transform.Bytes(textunicode.BOMOverride(charset.NewDecoder()), data)
	return text, err == nil && utf8.Valid(text) && !slices.ContainsFunc(text, isBinaryByte)
}

// isBinaryByte reports whether c is a control character that text files do not have.
func isBinaryByte(c byte) bool {
	return c < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", rune(c))
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
}
