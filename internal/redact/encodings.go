package redact

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const upperHex, lowerHex = "0123456789ABCDEF", "0123456789abcdef"

// MinLength is the minimum length in bytes of a value that is masked outside a credential position. Shorter values
// occur in ordinary text by chance.
const MinLength = 6

// IsPlaceholder reports whether text is a common default or keyword, such as "changeme". Such values appear in
// settings with secret-like names, but also in ordinary data.
func IsPlaceholder(text string) bool {
	return slices.Contains([]string{
		"password", "secret", "changeme", "example", "default", "postgres", "mariadb", "mongodb", "elastic", "administrator", "testing",
		"production", "development", "staging", "localhost", "enabled", "disabled", "required", "optional", "anonymous", "unused",
		"undefined", "placeholder", "bearer", "oauth2", "apikey", "api_key", "api-key", "x-api-key", "authorization", "ollama",
	}, strings.ToLower(text))
}

// FilterSecrets returns secrets sorted, without duplicates, placeholders and values shorter than MinLength.
// It keeps every Credential.
func FilterSecrets(secrets []string) []string {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(text string) bool {
		_, isCredential := DecodeCredential(text)
		return !isCredential && (len(text) < MinLength || IsPlaceholder(text))
	})
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// CutScheme splits value into a lowercase authentication scheme, such as "bearer", and the credential. If name ends
// in "authorization", any first word is a scheme. scheme is empty if value has none.
func CutScheme(name, value string) (scheme, credential string) {
	value = strings.TrimSpace(value)
	word, rest, found := strings.Cut(value, " ")
	word = strings.ToLower(word)
	isWord := strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-_") == ""
	if found && (slices.Contains([]string{"bearer", "basic", "token", "apikey"}, word) || isWord && strings.HasSuffix(strings.ToLower(name), "authorization")) {
		return word, strings.TrimSpace(rest)
	}
	return "", value
}

// listEncodings returns the encodings in which a server may output secret: verbatim or URL-encoded, and each of
// those inside up to two levels of JSON strings.
func listEncodings(secret string) []string {
	encodings := []string{secret}
	if !strings.ContainsFunc(secret, isEscapable) {
		return encodings
	}
	// The characters that are not encoded by Go and Python's quote_plus, encodeURIComponent, URLSearchParams, Python's quote and encodeURI.
	for _, unreserved := range []string{"~", "~!*'()", "*", "~/", "~!*'();/?:@&=+$,#"} {
		for _, hexDigits := range []string{upperHex, lowerHex} {
			encoded := percentEncode(secret, unreserved, hexDigits)
			encodings = append(encodings, encoded, strings.ReplaceAll(encoded, "%20", "+"))
		}
	}
	for range 2 {
		slices.Sort(encodings)
		encodings = slices.Compact(encodings)
		for _, encoding := range encodings {
			if !strings.ContainsFunc(encoding, func(r rune) bool { return r != '%' && isEscapable(r) }) {
				continue
			}
			for _, style := range jsonEscapeStyles {
				encodings = append(encodings, style.escape(encoding))
			}
		}
	}
	slices.Sort(encodings)
	return slices.Compact(encodings)
}

// isEscapable reports whether any URL or JSON encoder may escape r.
func isEscapable(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

func percentEncode(text, unreserved, hexDigits string) string {
	encoded := make([]byte, 0, len(text)+16)
	for _, c := range []byte(text) {
		if isEscapable(rune(c)) && strings.IndexByte(unreserved, c) < 0 {
			encoded = append(encoded, '%', hexDigits[c>>4], hexDigits[c&15])
		} else {
			encoded = append(encoded, c)
		}
	}
	return string(encoded)
}

// A jsonEscapeStyle describes which characters a JSON library escapes in addition to those that JSON requires.
type jsonEscapeStyle struct {
	unicodeEscaped string // written as \uXXXX
	asciiOnly      bool
	escapeSlash    bool
	hexDigits      string
}

var jsonEscapeStyles = [...]jsonEscapeStyle{
	{hexDigits: lowerHex},                                              // JavaScript, Rust
	{hexDigits: lowerHex, unicodeEscaped: "<>&"},                       // Go
	{hexDigits: lowerHex, unicodeEscaped: "<>&='"},                     // Gson
	{hexDigits: lowerHex, asciiOnly: true},                             // Python
	{hexDigits: lowerHex, asciiOnly: true, escapeSlash: true},          // PHP
	{hexDigits: upperHex, asciiOnly: true, unicodeEscaped: "<>&'\"+`"}, // .NET
}

func (style jsonEscapeStyle) escape(text string) string {
	escaped := make([]byte, 0, len(text)+16)
	for _, r := range text {
		if !isEscapable(r) {
			escaped = append(escaped, byte(r))
			continue
		}
		switch shortEscapeIndex := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case strings.ContainsRune(style.unicodeEscaped, r), r >= utf8.RuneSelf && style.asciiOnly, r < ' ' && shortEscapeIndex < 0:
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = append(escaped, '\\', 'u', style.hexDigits[unit>>12], style.hexDigits[unit>>8&15], style.hexDigits[unit>>4&15], style.hexDigits[unit&15])
			}
		case shortEscapeIndex >= 0:
			escaped = append(escaped, '\\', `"\bfnrt`[shortEscapeIndex])
		case r == '/' && style.escapeSlash:
			escaped = append(escaped, `\/`...)
		default:
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return string(escaped)
}
