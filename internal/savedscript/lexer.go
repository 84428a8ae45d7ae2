package savedscript

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"github.com/codemode/codemode/internal/typescript"
)

// maxNestingDepth limits recursion in the lexer and in readType.
const maxNestingDepth = 64

type tokenKind byte

const (
	punctuationToken tokenKind = iota
	identifierToken
	numberToken
	stringToken
	templateOrRegExpToken
)

type token struct {
	kind            tokenKind
	text            string
	offset          int // in bytes, from the start of the script
	startsLine      bool
	comments        []string // leading comments, without markers; consecutive // lines form one
	trailingComment string   // the comment that ends its line
}

type lexer struct {
	text   string
	tokens []token
	depth  int // of templates inside templates
}

// tokenize splits text into tokens, ending with an empty EOF token. It accepts any text.
func tokenize(text string) []token {
	l := lexer{text: text}
	for next := l.readTrivia(); ; next = l.readTrivia() {
		next.offset = len(text) - len(l.text)
		if l.text == "" {
			return append(l.tokens, next)
		}
		l.tokens = append(l.tokens, l.readToken(next))
	}
}

func (l *lexer) consume(length int) (consumed string) {
	length = min(length, len(l.text))
	consumed = l.text[:length]
	l.text = l.text[length:]
	return consumed
}

// readTrivia consumes whitespace and comments, and returns a token with only startsLine and comments set.
func (l *lexer) readTrivia() (next token) {
	next.startsLine = len(l.tokens) == 0
	var lineComments []string // consecutive // lines
	flushLineComments := func() {
		if lineComments != nil {
			next.comments = append(next.comments, strings.Join(lineComments, "\n"))
			lineComments = nil
		}
	}
	for {
		newlineCount := strings.Count(l.consume(len(l.text)-len(strings.TrimLeft(l.text, " \t\r\n\v\f\u00a0\ufeff"))), "\n")
		next.startsLine = next.startsLine || newlineCount > 0
		if newlineCount > 1 || !strings.HasPrefix(l.text, "//") {
			flushLineComments()
		}
		switch {
		case strings.HasPrefix(l.text, "#!") && len(l.tokens) == 0:
			l.readLine()
		case strings.HasPrefix(l.text, "//"):
			line := strings.TrimSpace(strings.TrimLeft(l.readLine(), "/"))
			if next.startsLine {
				lineComments = append(lineComments, line)
			} else {
				l.tokens[len(l.tokens)-1].trailingComment = line
			}
		case strings.HasPrefix(l.text, "/*"):
			var body string
			body, l.text, _ = strings.Cut(l.text[2:], "*/")
			if rest := strings.TrimLeft(l.text, " \t\r"); !next.startsLine && strings.HasPrefix(rest, "\n") {
				l.tokens[len(l.tokens)-1].trailingComment = trimCommentAsterisks(body)
			} else {
				next.comments = append(next.comments, trimCommentAsterisks(body))
			}
		default:
			return next
		}
	}
}

func (l *lexer) readLine() string {
	line, _, _ := strings.Cut(l.text, "\n")
	return l.consume(len(line))
}

func trimCommentAsterisks(body string) string {
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line), "*"))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func isIdentifierByte(c byte) bool { return typescript.IsIdentifierByte(c) || c >= utf8.RuneSelf }

func (l *lexer) readToken(t token) token {
	start := l.text
	c := l.consume(1)[0]
	switch {
	case isIdentifierByte(c):
		t.kind = identifierToken
		if c-'0' < 10 {
			t.kind = numberToken
		}
		for l.text != "" && (isIdentifierByte(l.text[0]) || t.kind == numberToken && l.text[0] == '.') {
			l.consume(1)
		}
	case c == '"' || c == '\'':
		t.kind = stringToken
		l.skipQuoted(c)
	case c == '`':
		t.kind = templateOrRegExpToken
		l.skipTemplate()
	case c == '/' && l.isRegExpAllowed():
		t.kind = templateOrRegExpToken
		l.skipQuoted(c)
	case c == '=' && strings.HasPrefix(l.text, ">"):
		l.consume(1)
	case c == '.' && strings.HasPrefix(l.text, ".."):
		l.consume(2)
	}
	t.text = start[:len(start)-len(l.text)]
	return t
}

// skipQuoted consumes a string or a regular expression through closer, stopping at the end of the line.
func (l *lexer) skipQuoted(closer byte) {
	for inClass := false; l.text != "" && l.text[0] != '\n'; {
		c := l.consume(1)[0]
		switch {
		case c == '\\':
			l.consume(1)
		case closer == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == closer && !inClass:
			return
		}
	}
}

func (l *lexer) skipTemplate() {
	for l.text != "" {
		c := l.consume(1)[0]
		switch {
		case c == '\\':
			l.consume(1)
		case c == '`':
			return
		case c == '$' && strings.HasPrefix(l.text, "{") && l.depth < maxNestingDepth:
			inner := lexer{text: l.text[1:], tokens: []token{{text: "{"}}, depth: l.depth + 1}
			for braceDepth := 1; braceDepth > 0; {
				inner.readTrivia()
				if inner.text == "" {
					break
				}
				inner.tokens[0] = inner.readToken(token{})
				switch inner.tokens[0].text {
				case "{":
					braceDepth++
				case "}":
					braceDepth--
				}
			}
			l.text = inner.text
		}
	}
}

// isRegExpAllowed reports whether a slash starts a regular expression, not a division, based on the previous token.
func (l *lexer) isRegExpAllowed() bool {
	if len(l.tokens) == 0 {
		return true
	}
	switch last := l.tokens[len(l.tokens)-1]; last.text {
	case "return", "typeof", "case", "in", "of", "await", "yield", "else":
		return true
	case ")", "]", "}":
		return false
	default:
		return last.kind == punctuationToken
	}
}

// unquote returns the value of a string token, or the text of any other token.
func (t token) unquote() string {
	if t.kind != stringToken {
		return t.text
	}
	if program, err := parser.ParseFile(nil, "", t.text, 0); err == nil && len(program.Body) == 1 {
		if literal, ok := program.Body[0].(*ast.ExpressionStatement).Expression.(*ast.StringLiteral); ok {
			return literal.Value.String()
		}
	}
	return strings.Trim(t.text, `"'`)
}

// numberToJSON converts a numeric literal to JSON. It returns "" if text cannot be parsed.
func numberToJSON(text string) string {
	if integer, err := strconv.ParseInt(text, 0, 64); err == nil {
		return strconv.FormatInt(integer, 10)
	} else if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.FormatFloat(fraction, 'g', -1, 64)
	}
	return ""
}
