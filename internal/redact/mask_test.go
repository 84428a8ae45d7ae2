package redact_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/redact"
)

func wrapLines(text string, width int, lineBreak string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(lineBreak)))
}

func TestContainsMaskInAnyEncoding(t *testing.T) {
	encodeBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	encoders := []func(string) string{
		strings.Clone, strings.ToUpper, url.QueryEscape, encodeBase64,
		func(text string) string { return hex.EncodeToString([]byte(text)) },
		func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
		func(text string) string { return wrapLines(encodeBase64(text), 76, "\r\n") },
		func(text string) string { return wrapLines(encodeBase64(text), 20, "\n    ") },
		func(text string) string { return encodeBase64("a: " + encodeBase64(text)) },
		func(text string) string {
			return string(rawjson.AppendQuoted(nil, wrapLines(encodeBase64(text), 60, "\n")))
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.StringN(0, 80, -1).Draw(t, "before")
		after := rapid.StringN(0, 5, -1).Draw(t, "after")
		for i, encode := range encoders {
			if data := rawjson.AppendQuoted(nil, encode(before+redact.Mask+after)); !redact.ContainsMask(data) {
				t.Fatalf("encoder %d: no mask was found in %s", i, data)
			}
			if data := rawjson.AppendQuoted(nil, encode(before+"[redacted]"+after)); redact.ContainsMask(data) {
				t.Fatalf("encoder %d: a mask was found in %s", i, data)
			}
		}
	})
}

func TestSecretInBase64IsMaskedAndStaysDecodable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`K1[a-zA-Z0-9/?>~]{10,70}`).Draw(t, "secret")
		parts := rapid.SliceOfN(rapid.StringMatching(`[ é=?]{1,50}`), 2, 4).Draw(t, "parts")
		parts[0] = parts[0][:len(parts[0])*rapid.IntRange(0, 1).Draw(t, "hasPrefix")]
		parts[len(parts)-1] = strings.Repeat(parts[len(parts)-1], rapid.IntRange(0, 1).Draw(t, "hasSuffix"))
		width := rapid.SampledFrom([]int{60, 64, 76, 1 << 20}).Draw(t, "width")
		encoded := wrapLines(base64.StdEncoding.EncodeToString([]byte(strings.Join(parts, secret))), width, "\n")

		masked := redact.New(secret).JSON(rawjson.AppendQuoted(nil, encoded))
		decoded, err := base64.StdEncoding.DecodeString(rawjson.Text(masked))
		if expected := strings.Join(parts, redact.Mask); err != nil || strings.ReplaceAll(string(decoded), "-", "") != expected {
			t.Fatalf("%s decodes to %q, %v; expected %q", masked, decoded, err, expected)
		}
		if !redact.ContainsMask(masked) {
			t.Fatalf("%s could be written back", masked)
		}
	})
}
