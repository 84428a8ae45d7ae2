// Package redact removes credentials from text and JSON.
//
// redact.go defines Redactor, and mask.go the text that replaces a secret. matcher.go finds secrets, with index.go for
// the search, encodings.go and base64.go for their encodings, and truncated.go for partial secrets in truncated text.
// plain.go and credential.go handle the values that may also be ordinary data.
package redact

import (
	"bytes"
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/codemode/codemode/internal/rawjson"
)

// A Redactor replaces secrets with Mask. It is safe for concurrent use, and a nil Redactor changes nothing.
type Redactor struct {
	matcher  atomic.Pointer[matcher]
	isStrict bool
}

// New returns a Redactor for the secrets, each of which is a value or an encoded Credential.
func New(secrets ...string) *Redactor {
	r := new(Redactor)
	r.Set(secrets...)
	return r
}

// Set replaces the secrets of r. It ignores a value shorter than four bytes, which would match ordinary text.
func (r *Redactor) Set(secrets ...string) {
	if r != nil {
		r.matcher.Store(newMatcher(secrets))
	}
}

// Strict returns a Redactor for the current secrets of r that also masks a Credential outside a credential position,
// and does not keep base64 decodable. It is for logs and recordings, where a leak costs more than an altered word.
func (r *Redactor) Strict() *Redactor {
	strict := &Redactor{isStrict: true}
	strict.matcher.Store(r.loadMatcher())
	return strict
}

func (r *Redactor) loadMatcher() *matcher {
	if r == nil {
		return nil
	}
	return r.matcher.Load()
}

// Text returns text with secrets redacted, including partial secrets next to an ellipsis.
func (r *Redactor) Text(text string) string {
	m := r.loadMatcher()
	if m == nil {
		return text
	}
	if remnants := m.findTruncated(text); len(remnants) > 0 {
		data := []byte(text)
		data, _ = replaceSpans(data, append(m.findSecrets(nil, data, r.isStrict), remnants...))
		text = string(data)
	}
	if masked, found := m.maskText(nil, []byte(text), r.isStrict); found {
		return string(masked)
	}
	return text
}

// JSON returns data with secrets redacted. Valid JSON remains valid, also inside a string.
// If data has no secrets, it is not copied.
func (r *Redactor) JSON(data []byte) []byte {
	m := r.loadMatcher()
	if m == nil {
		return data
	}
	masked, _ := m.maskJSON(data, r.isStrict)
	return masked
}

func (m *matcher) maskJSON(data []byte, isStrict bool) (redacted []byte, found bool) {
	candidates := m.findCandidates(data)
	copied := 0
	for start := 0; len(candidates) > 0 && start < len(data); {
		if c := data[start]; c <= ' ' || bytes.IndexByte([]byte("{}[],:"), c) >= 0 {
			start++
			continue
		}
		end := rawjson.SkipValue(data, start)
		if end < 0 {
			masked, _ := replaceSpans(data[start:], m.findSecrets(data[:start], data[start:], isStrict))
			return slices.Concat(redacted, data[copied:start], masked), true
		}
		if candidates[0].start < end {
			if masked, found := m.maskScalar(data, start, end, isStrict); found {
				redacted = rawjson.AppendQuoted(append(redacted, data[copied:start]...), masked)
				copied = end
			}
		}
		for len(candidates) > 0 && candidates[0].end <= end {
			candidates = candidates[1:]
		}
		start = end
	}
	if redacted == nil {
		return data, false
	}
	return append(redacted, data[copied:]...), true
}

// maskScalar returns the redacted text of the JSON string or number data[start:end]. A string is decoded first, so that
// a match cannot split an escape. A number is redacted only if all of it matches.
func (m *matcher) maskScalar(data []byte, start, end int, isStrict bool) (text []byte, found bool) {
	scalar := data[start:end]
	if scalar[0] != '"' {
		text, _ = replaceSpans(scalar, m.findSecrets(data[:start], scalar, isStrict))
		return text, string(text) == Mask
	}
	text, _ = rawjson.AppendUnquoted(nil, scalar)
	return m.maskText(data[:start+1], text, isStrict)
}

// maskText returns text with secrets redacted. context is what precedes text in its document.
func (m *matcher) maskText(context, text []byte, isStrict bool) (masked []byte, found bool) {
	matches := m.findSecrets(context, text, isStrict)
	// A secret that is itself a JSON document spans several scalars.
	hasDocument := slices.ContainsFunc(matches, func(match span) bool { return rawjson.StartsContainer(text[match.start:match.end]) })
	if !hasDocument && rawjson.StartsContainer(text) && rawjson.Valid(text) {
		return m.maskJSON(text, isStrict)
	}
	if len(matches) == 0 {
		return text, false
	}
	for i, match := range matches {
		if isNumber(string(text[match.start:match.end])) && bytes.HasSuffix(bytes.TrimRight(text[:match.start], " "), []byte(`":`)) {
			matches[i].replacement = `"` + Mask + `"` // a member's value in JSON Lines, or in JSON within prose
		}
	}
	masked, isComplete := replaceSpans(text, matches)
	if !isComplete {
		masked, _ = m.maskText(context, masked, isStrict)
	}
	return masked, true
}

// replaceSpans returns text with one replacement for each run of overlapping matches. isComplete is false if it skipped
// a match whose own replacement overlaps another, as for two secrets that share a group of base64 digits.
func replaceSpans(text []byte, matches []span) (masked []byte, isComplete bool) {
	slices.SortFunc(matches, compareStart)
	masked = make([]byte, 0, len(text))
	copied := 0
	isComplete = true
	for _, match := range matches {
		switch {
		case match.start >= copied:
			masked = append(append(masked, text[copied:match.start]...), cmp.Or(match.replacement, Mask)...)
			copied = match.end
		case match.end <= copied:
		case match.replacement != "":
			isComplete = false
		default:
			copied = match.end
		}
	}
	return append(masked, text[copied:]...), isComplete
}
