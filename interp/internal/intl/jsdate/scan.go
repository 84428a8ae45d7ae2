package jsdate

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind byte

const (
	endToken tokenKind = iota
	numberToken
	wordToken
	spaceToken
	symbolToken  // one of : - + . )
	ignoredToken // a comment in parentheses, or any other character
)

type token struct {
	kind  tokenKind
	text  string
	value int // of a number token, from its first nine significant digits
}

func (t token) is(text string) bool { return t.text == text }

func (t token) isSign() bool { return t.is("+") || t.is("-") }

func (t token) isLetter(lower byte) bool {
	return t.kind == wordToken && len(t.text) == 1 && t.text[0]|0x20 == lower
}

// hasDigits reports whether t is a number with count digits and a value from low to high.
func (t token) hasDigits(count, low, high int) bool {
	return t.kind == numberToken && len(t.text) == count && low <= t.value && t.value <= high
}

// milliseconds interprets a number token as the fraction of a second.
func (t token) milliseconds() int {
	value := t.value
	for digits := len(t.text); digits < 3; digits++ {
		value *= 10
	}
	for digits := min(len(t.text), 9); digits > 3; digits-- {
		value /= 10
	}
	return value
}

// A scanner tokenizes a date string with one token of lookahead.
type scanner struct {
	lookahead token
	rest      string
}

func (s *scanner) next() token {
	current := s.lookahead
	s.lookahead = scanToken(s.rest)
	s.rest = s.rest[len(s.lookahead.text):]
	return current
}

// skip consumes the next token if it is symbol.
func (s *scanner) skip(symbol string) {
	if s.lookahead.is(symbol) {
		s.next()
	}
}

func isSpace(r rune) bool {
	return r == '\ufeff' || unicode.IsSpace(r) && r != '\u0085' && r != '\u2028' && r != '\u2029'
}

func scanToken(s string) token {
	if s == "" || s[0] == 0 {
		return token{}
	}
	switch c := s[0]; {
	case '0' <= c && c <= '9':
		value := 0
		size := 0
		for ; size < len(s) && '0' <= s[size] && s[size] <= '9'; size++ {
			if value < 1e8 {
				value = value*10 + int(s[size]-'0')
			}
		}
		return token{numberToken, s[:size], value}
	case c == ':' || c == '-' || c == '+' || c == '.' || c == ')':
		return token{kind: symbolToken, text: s[:1]}
	case c == '(':
		size := 1
		for depth := 1; depth > 0 && size < len(s); size++ {
			switch s[size] {
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		return token{kind: ignoredToken, text: s[:size]}
	}
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case isSpace(r):
		return token{kind: spaceToken, text: s[:size]}
	case r >= 'A':
		rest := strings.TrimLeftFunc(s, func(r rune) bool { return r >= 'A' && !isSpace(r) })
		return token{kind: wordToken, text: s[:len(s)-len(rest)]}
	}
	return token{kind: ignoredToken, text: s[:size]}
}
