package source

import (
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxExcerptRunes limits the source line that an error quotes.
const maxExcerptRunes = 200

// A Position is a location in the original script text. The zero value means unknown.
type Position struct {
	Line, Column int    // 1-based; Column counts runes
	Source       string // that line, or the part of it around the column
}

// Locate maps a position in the compiled program to the original text.
func (s *Script) Locate(position file.Position) Position {
	offset, ok := s.findOffset(position)
	if !ok {
		return Position{}
	}
	return s.buffer.resolvePosition(offset)
}

// findOffset maps a position in the compiled program to a byte offset in s.buffer.text.
func (s *Script) findOffset(position file.Position) (int, bool) {
	if position.Line == 0 {
		return 0, false
	}
	if s.sourceMap == nil {
		return s.buffer.unwrapOffset(findLineOffset(s.javaScript, position.Line) + position.Column - 1), true
	}
	offset, ok := s.sourceMap().findOriginalOffset(position)
	return s.buffer.unwrapOffset(offset), ok
}

// findNumberText returns a number literal as the script has it, without its sign. esbuild prints the rounded value.
func (s *Script) findNumberText(program *ast.Program, literal *ast.NumberLiteral) string {
	if s.sourceMap == nil {
		return literal.Literal
	}
	offset, ok := s.findOffset(program.File.Position(int(literal.Idx) - program.File.Base()))
	if !ok {
		return literal.Literal
	}
	text := strings.TrimLeft(s.buffer.text[offset:], "-+( \t\r\n") // esbuild folds a sign into the literal
	word := readWord(text)
	if strings.HasPrefix(text[len(word):], ".") {
		return word + "."
	}
	return word
}

// LocateThrow returns the position of the only throw statement whose operand is not a new expression.
// It locates thrown values that have no stack. The position is unknown if there is not exactly one such statement.
func (s *Script) LocateThrow() Position {
	program, body, err := parseWrapped(s.javaScript)
	if err != nil {
		return Position{}
	}
	var candidates []file.Idx
	gojaunsafe.WalkAST(body, func(node any) ast.Expression {
		if throw, ok := node.(*ast.ThrowStatement); ok {
			if _, isNewExpression := throw.Argument.(*ast.NewExpression); !isNewExpression {
				candidates = append(candidates, throw.Throw)
			}
		}
		return nil
	})
	if len(candidates) != 1 {
		return Position{}
	}
	return s.Locate(program.File.Position(int(candidates[0]) - program.File.Base()))
}

// unwrapOffset maps an offset in the result of wrapInFunction to an offset in b.text.
func (b *editBuffer) unwrapOffset(offset int) int {
	offset -= len(wrapperPrefix)
	if offset > b.insertionOffset {
		offset = max(offset-len(b.insertion), b.insertionOffset)
	}
	return min(max(offset, 0), len(b.text))
}

func (b *editBuffer) resolvePosition(offset int) Position {
	if len(b.original) < len(b.text) {
		return Position{} // b holds only a fragment of a script
	}
	text := b.original[len(b.original)-len(b.text):] // without the byte order mark
	offset = min(offset, len(strings.TrimRight(b.text, " \t\r\n")))
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	column := utf8.RuneCountInString(text[start:offset])
	if characters := []rune(line); len(characters) > maxExcerptRunes {
		from := max(min(column, len(characters))-maxExcerptRunes/2, 0)
		line = "…" + string(characters[from:min(from+maxExcerptRunes, len(characters))]) + "…"
	}
	return Position{Line: strings.Count(text[:start], "\n") + 1, Column: column + 1, Source: strings.TrimSpace(line)}
}

// findLineOffset returns the byte offset of a 1-based line.
func findLineOffset(text string, line int) int {
	offset := 0
	for ; line > 1; line-- {
		offset = findNextLine(text, offset)
	}
	return offset
}

// findNextLine returns the offset after the first JavaScript line terminator at or after offset, or len(text).
func findNextLine(text string, offset int) int {
	end := strings.IndexAny(text[offset:], "\n\r\u2028\u2029")
	if end < 0 {
		return len(text)
	}
	_, size := utf8.DecodeRuneInString(text[offset+end:])
	if strings.HasPrefix(text[offset+end:], "\r\n") {
		size++
	}
	return offset + end + size
}
