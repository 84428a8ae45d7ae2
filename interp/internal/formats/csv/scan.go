// Package csv reads delimiter-separated text as spreadsheets and other programs save it.
//
// scan.go indexes the cells without copying them, so that a cell is decoded only if it is read. encoding/csv copies every
// record and does not end a line at a lone carriage return. detect.go finds the delimiter and the header, and sheet.go
// names the columns.
package csv

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Error reports invalid or ambiguous input.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A grid is the index of the rows and cells of a text. It omits empty rows.
type grid struct {
	text      string
	delimiter string
	rows      []rowSpan
	cellEnds  []uint32 // the end offset of each cell of each row; the next cell starts after the delimiter
}

type rowSpan struct {
	start, firstCell, cellCount uint32
	followsEmptyRow             bool
}

// scanGrid indexes up to maxRows rows of text from offset. After an error, the grid has the rows before the invalid one.
func scanGrid(text string, offset int, delimiter string, maxRows int) (*grid, *Error) {
	g := &grid{text: text, delimiter: delimiter}
	var endsCell [math.MaxUint8 + 1]bool
	endsCell['\n'] = true
	endsCell['\r'] = true
	endsCell[delimiter[0]] = true
	followsEmptyRow := false
	for offset < len(text) && len(g.rows) < maxRows {
		span := rowSpan{start: uint32(offset), firstCell: uint32(len(g.cellEnds)), followsEmptyRow: followsEmptyRow}
		for {
			end, err := g.scanCell(offset, &endsCell)
			if err != nil {
				return g, err
			}
			g.cellEnds = append(g.cellEnds, uint32(end))
			offset = end
			if end == len(text) || text[end] == '\n' || text[end] == '\r' {
				break
			}
			offset += len(delimiter)
		}
		span.cellCount = uint32(len(g.cellEnds)) - span.firstCell
		followsEmptyRow = g.isEmptyRow(span)
		if followsEmptyRow {
			g.cellEnds = g.cellEnds[:span.firstCell]
		} else {
			g.rows = append(g.rows, span)
		}
		offset = skipLineBreak(text, offset)
		if len(g.rows) == sampleRowCount && maxRows > sampleRowCount && !followsEmptyRow {
			g.reserveCapacity(offset)
		}
	}
	return g, nil
}

// reserveCapacity extrapolates the size of the index from the rows before offset, to avoid growing it repeatedly.
func (g *grid) reserveCapacity(offset int) {
	const maxFactor = 1000 // the first rows may be much shorter than the others
	factor := min(len(g.text)/offset+1, maxFactor)
	g.rows = slices.Grow(g.rows, factor*len(g.rows))
	g.cellEnds = slices.Grow(g.cellEnds, factor*len(g.cellEnds))
}

// scanCell returns the end of the cell at start: the offset of a delimiter, a line break or the end of the text.
func (g *grid) scanCell(start int, endsCell *[math.MaxUint8 + 1]bool) (int, *Error) {
	text := g.text
	if opening := g.skipSpaces(start); opening < len(text) && text[opening] == '"' {
		closing := findClosingQuote(text, opening)
		if closing >= 0 && g.isCellEnd(g.skipSpaces(closing+1)) {
			return g.skipSpaces(closing + 1), nil
		}
		// Many programs write tab-separated values without quoting, so there the cell is literal text.
		if g.delimiter != "\t" || closing < 0 || strings.ContainsAny(text[opening:closing], "\t\r\n") {
			return 0, g.newQuoteError(opening, closing)
		}
	}
	for end := start; end < len(text); end++ {
		if endsCell[text[end]] && (len(g.delimiter) == 1 || g.isCellEnd(end)) {
			return end, nil
		}
	}
	return len(text), nil
}

func (g *grid) newQuoteError(opening, closing int) *Error {
	if closing < 0 {
		return &Error{findLine(g.text, opening), "a quoted cell is not closed"}
	}
	const format = `a quoted cell is not closed, or has a quote at line %d that is not doubled ("")`
	return &Error{findLine(g.text, opening), fmt.Sprintf(format, findLine(g.text, closing))}
}

func (g *grid) skipSpaces(offset int) int {
	for offset < len(g.text) && g.text[offset] == ' ' && g.delimiter[0] != ' ' {
		offset++
	}
	return offset
}

func (g *grid) isCellEnd(offset int) bool {
	return offset == len(g.text) || g.text[offset] == '\n' || g.text[offset] == '\r' || strings.HasPrefix(g.text[offset:], g.delimiter)
}

// findClosingQuote returns the offset of the first quote after opening that is not doubled, or -1.
func findClosingQuote(text string, opening int) int {
	for offset := opening + 1; ; offset += 2 {
		distance := strings.IndexByte(text[offset:], '"')
		if distance < 0 {
			return -1
		}
		offset += distance
		if offset+1 == len(text) || text[offset+1] != '"' {
			return offset
		}
	}
}

// isEmptyRow reports whether all cells are blank. A row in which only the first cell is quoted is an explicit record of empty cells.
func (g *grid) isEmptyRow(span rowSpan) bool {
	for column := range int(span.cellCount) {
		if !isBlank(g.readRawCell(span, column)) {
			return false
		}
	}
	line := g.text[span.start:g.cellEnds[span.firstCell+span.cellCount-1]]
	return !strings.HasPrefix(line, `""`) || strings.Contains(line[2:], `"`)
}

func isBlank(rawCell string) bool {
	if rawCell != "" && rawCell[0] > '"' {
		return false
	}
	trimmed := strings.Trim(rawCell, " \t")
	return trimmed == "" || trimmed == `""`
}

// readRawCell returns the source text of a cell, including its quotes, or "" if the row has no such column.
func (g *grid) readRawCell(span rowSpan, column int) string {
	if column >= int(span.cellCount) {
		return ""
	}
	index := int(span.firstCell) + column
	start := int(span.start)
	if column > 0 {
		start = int(g.cellEnds[index-1]) + len(g.delimiter)
	}
	return g.text[start:g.cellEnds[index]]
}

// readCell returns the content of a cell.
func (g *grid) readCell(span rowSpan, column int) string {
	raw := g.readRawCell(span, column)
	if raw == "" || raw[0] > '"' {
		return raw
	}
	quoted := strings.Trim(raw, " ")
	if !strings.HasPrefix(quoted, `"`) || findClosingQuote(quoted, 0) != len(quoted)-1 {
		return raw
	}
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
}

// measureRow returns the number of cells up to the last one that is not blank.
func (g *grid) measureRow(span rowSpan) int {
	width := int(span.cellCount)
	for width > 0 && isBlank(g.readRawCell(span, width-1)) {
		width--
	}
	return width
}

func (g *grid) findRowLine(span rowSpan) int { return findLine(g.text, int(span.start)) }

func findLine(text string, offset int) int {
	before := text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// skipLineBreak returns the offset after the line break at offset.
func skipLineBreak(text string, offset int) int {
	if strings.HasPrefix(text[offset:], "\r\n") {
		return offset + 2
	}
	return min(offset+1, len(text))
}

// skipLines returns the offset after the first count lines of text.
func skipLines(text string, count int) int {
	offset := 0
	for range count {
		length := strings.IndexAny(text[offset:], "\r\n")
		if length < 0 {
			return len(text)
		}
		offset = skipLineBreak(text, offset+length)
	}
	return offset
}
