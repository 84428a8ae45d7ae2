package redact

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	// minBase64Secret is the length of the shortest secret that is searched for in base64.
	minBase64Secret = 12

	// maxProbeLength is the length of the pieces of an encoded secret that the index searches for.
	maxProbeLength = 12
)

// A base64Form is the encoding of a secret that starts alignment bytes into a group of three.
type base64Form struct {
	secret       string
	prefixLength int // of the start of secret that is not masked, such as "PASSWORD="
	alignment    int
	fragment     string // the digits that do not depend on the adjacent bytes
	offset       int    // of fragment, from the start of the group
}

func listBase64Forms(prefix, value string) (forms [3]base64Form) {
	secret := prefix + value
	for alignment := range forms {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, alignment), secret...))
		offset := (8*alignment + 5) / 6
		forms[alignment] = base64Form{secret, len(prefix), alignment, encoded[offset : 8*(alignment+len(secret))/6], offset}
	}
	return forms
}

// listProbes returns two adjacent pieces of the fragment, of which a line break can split only one.
// They come from its end, because the tokens of one service share their start.
func (f base64Form) listProbes() (probes [2]base64Form) {
	length := min(maxProbeLength, len(f.fragment)/2)
	for i := range probes {
		start := len(f.fragment) - (i+1)*length
		probes[i] = base64Form{f.secret, f.prefixLength, f.alignment, f.fragment[start : start+length], f.offset + start}
	}
	return probes
}

var (
	toURLAlphabet      = strings.NewReplacer("+", "-", "/", "_")
	toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/")
)

// findSecret returns the span of the groups that encode the secret, given that the fragment occurs at text[index:].
// Its replacement is base64 too, and decodes to the same bytes with a mask for the secret.
func (f base64Form) findSecret(text []byte, index int) (match span, found bool) {
	start := index
	for range f.offset {
		start = skipLineBreaksBackward(text, start) - 1
		if start < 0 {
			return span{}, false
		}
	}
	digits, end := readBase64Digits(text, start, (f.alignment+len(f.secret)+2)/3*4)
	standardDigits := toStandardAlphabet.Replace(digits)
	decoded, err := base64.RawStdEncoding.DecodeString(standardDigits)
	secretEnd := f.alignment + len(f.secret)
	if err != nil || len(decoded) < secretEnd || string(decoded[f.alignment:secretEnd]) != f.secret {
		return span{}, false
	}
	// The mask must have the length of the secret modulo 3, so that the following groups stay aligned.
	padding := strings.Repeat("-", (len(f.secret)-f.prefixLength+2*len(Mask))%3)
	mask := strings.TrimSuffix(Mask, "]") + padding + "]"
	replacement := base64.RawStdEncoding.EncodeToString(slices.Concat(decoded[:f.alignment+f.prefixLength], []byte(mask), decoded[secretEnd:]))
	if standardDigits != digits {
		replacement = toURLAlphabet.Replace(replacement)
	}
	return span{start: start, end: end, replacement: replacement}, true
}

// skipLineBreaksBackward returns the index at which the line breaks and indentation before text[end:] start.
func skipLineBreaksBackward(text []byte, end int) int {
	for end > 0 {
		switch {
		case text[end-1] <= ' ':
			end--
		case end > 1 && isEscapedLineBreak(text[end-2:]):
			end -= 2
		default:
			return end
		}
	}
	return end
}

// readBase64Digits returns up to count digits from text[start:], which may be wrapped, and the index after the last one.
func readBase64Digits(text []byte, start, count int) (digits string, end int) {
	buffer := make([]byte, 0, count)
	for i := start; i < len(text) && len(buffer) < count; i++ {
		switch c := text[i]; {
		case isAlphanumeric(c) || strings.IndexByte("+/-_", c) >= 0:
			buffer = append(buffer, c)
			end = i + 1
		case isEscapedLineBreak(text[i:]):
			i++
		case c > ' ':
			return string(buffer), end
		}
	}
	return string(buffer), end
}

func isEscapedLineBreak(text []byte) bool {
	return len(text) > 1 && text[0] == '\\' && (text[1] == 'n' || text[1] == 'r')
}
