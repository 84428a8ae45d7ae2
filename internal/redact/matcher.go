package redact

import (
	"bytes"
	"maps"
	"slices"
)

// A matcher finds a fixed set of secrets. It is immutable.
type matcher struct {
	index    *index              // of the keys of patterns; nil if there are none
	patterns map[string]*pattern // by their text
	literals []string            // the keys of the patterns that have isLiteral set

	// credentials are listed by each encoding of their value. They may be too short for the index.
	credentials map[string][]*Credential
}

// A pattern says what an occurrence of a text means.
type pattern struct {
	isLiteral bool         // the text is a secret, or an encoding that is masked as a whole
	isPlain   bool         // it does not count inside a longer word or number
	probes    []base64Form // the text is a piece of these encodings
}

// newMatcher returns nil if there is nothing to find.
func newMatcher(secrets []string) *matcher {
	m := &matcher{patterns: map[string]*pattern{}, credentials: map[string][]*Credential{}}
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		if credential, ok := DecodeCredential(secret); ok {
			m.addCredential(&credential)
		} else {
			m.addSecret(secret)
		}
	}
	if len(m.patterns) > 0 {
		m.index = newIndex(slices.Collect(maps.Keys(m.patterns)))
	} else if len(m.credentials) == 0 {
		return nil
	}
	return m
}

func (m *matcher) addCredential(credential *Credential) {
	if credential.Value == "" {
		return
	}
	for _, encoding := range listEncodings(credential.Value) {
		m.credentials[encoding] = append(m.credentials[encoding], credential)
	}
	for _, prefix := range credential.listPrefixes() {
		m.addBase64Probes(prefix, credential.Value)
	}
}

func (m *matcher) addSecret(secret string) {
	_, secret = CutScheme("", secret)
	if len(secret) < gramSize {
		return
	}
	for _, encoding := range listEncodings(secret) {
		added := m.addPattern(encoding)
		added.isLiteral = true
		added.isPlain = IsPlain(secret)
		m.literals = append(m.literals, encoding)
	}
	m.addBase64Probes("", secret)
}

// addBase64Probes searches for value in base64, where it follows prefix.
func (m *matcher) addBase64Probes(prefix, value string) {
	if len(prefix)+len(value) < minBase64Secret {
		return
	}
	for _, form := range listBase64Forms(prefix, value) {
		for _, probe := range form.listProbes() {
			for _, text := range slices.Compact([]string{probe.fragment, toURLAlphabet.Replace(probe.fragment)}) {
				added := m.addPattern(text)
				added.probes = append(added.probes, probe)
			}
		}
	}
}

func (m *matcher) addPattern(text string) *pattern {
	if m.patterns[text] == nil {
		m.patterns[text] = new(pattern)
	}
	return m.patterns[text]
}

// findCandidates returns the spans that may be or indicate a secret, ordered by their starts.
func (m *matcher) findCandidates(text []byte) (candidates []span) {
	if m.index != nil {
		candidates = m.index.findAll(text)
	}
	for encoding := range m.credentials {
		for start := 0; ; start += len(encoding) {
			offset := bytes.Index(text[start:], []byte(encoding))
			if offset < 0 {
				break
			}
			start += offset
			if end := start + len(encoding); isWholeToken(text, start, end) {
				candidates = append(candidates, span{start: start, end: end})
			}
		}
	}
	slices.SortFunc(candidates, compareStart)
	return candidates
}

// findSecrets returns the spans to mask in text. context is what precedes text in its document.
func (m *matcher) findSecrets(context, text []byte, isStrict bool) (matches []span) {
	for _, candidate := range m.findCandidates(text) {
		if m.isLiteralSecret(text, candidate) || m.isCredential(context, text, candidate, isStrict) {
			matches = append(matches, candidate)
		}
		matches = m.appendEncodedSecrets(matches, text, candidate, isStrict)
	}
	return matches
}

func (m *matcher) isLiteralSecret(text []byte, candidate span) bool {
	found := m.patterns[string(text[candidate.start:candidate.end])]
	return found != nil && found.isLiteral && (!found.isPlain || isWholeToken(text, candidate.start, candidate.end))
}

func (m *matcher) isCredential(context, text []byte, candidate span, isStrict bool) bool {
	credentials := m.credentials[string(text[candidate.start:candidate.end])]
	if len(credentials) == 0 {
		return false
	}
	before := text[max(candidate.start-contextLength, 0):candidate.start]
	if missing := contextLength - len(before); missing > 0 {
		before = slices.Concat(context[max(len(context)-missing, 0):], before)
	}
	return slices.ContainsFunc(credentials, func(c *Credential) bool {
		return isStrict && !c.IsCommon && len(c.Value) >= MinLength || c.isAtCredentialPosition(before, text[candidate.end:])
	})
}

// appendEncodedSecrets appends the span of each base64-encoded secret of which candidate is a piece.
func (m *matcher) appendEncodedSecrets(matches []span, text []byte, candidate span, isStrict bool) []span {
	found := m.patterns[string(text[candidate.start:candidate.end])]
	if found == nil {
		return matches
	}
	for _, probe := range found.probes {
		match, ok := probe.findSecret(text, candidate.start)
		if !ok {
			continue
		}
		if isStrict { // in a recording, only a verbatim Mask matches what the script computes
			match.replacement = ""
		}
		matches = append(matches, match)
	}
	return matches
}
