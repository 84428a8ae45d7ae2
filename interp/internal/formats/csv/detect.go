package csv

import (
	"fmt"
	"slices"
	"strings"
)

// Delimiters lists the characters that Parse detects as delimiters.
const Delimiters = ",;\t|"

// sampleRowCount is the number of rows from which the delimiter and the header are detected.
const sampleRowCount = 50

// A layout is the reading of the first rows with one delimiter.
type layout struct {
	*grid
	headerIndex int    // of the header in rows; the rows before it are titles
	titleDoubt  *Error // set if the rows before the header may be data
	scanFailed  bool
	misfitCount int // rows below the header that have a different number of cells
}

// detectLayout finds the header row, and the delimiter if it is empty. If allowTitle is false, the header is the first row.
func detectLayout(text string, offset int, delimiter string, allowTitle bool) (layout, *Error) {
	if delimiter != "" {
		explicit := readLayout(text, offset, delimiter, allowTitle)
		return explicit, explicit.titleDoubt
	}
	var candidates []layout
	for _, candidate := range Delimiters {
		l := readLayout(text, offset, string(candidate), allowTitle)
		if len(l.rows) > 0 && l.rows[l.headerIndex].cellCount > 1 {
			candidates = append(candidates, l)
		}
	}
	if len(candidates) == 0 {
		return readLayout(text, offset, ",", false), nil
	}
	slices.SortStableFunc(candidates, compareLayouts)
	best := candidates[0]
	if len(candidates) > 1 && compareLayouts(best, candidates[1]) == 0 {
		const format = "the delimiter is ambiguous: both %q and %q divide the rows into columns. Pass {delimiter: %[2]q} or {delimiter: %[1]q}."
		return best, &Error{best.findRowLine(best.rows[best.headerIndex]), fmt.Sprintf(format, best.delimiter, candidates[1].delimiter)}
	}
	return best, best.titleDoubt
}

// compareLayouts orders the more plausible layout first.
func compareLayouts(a, b layout) int { return slices.Compare(a.listPenalties(), b.listPenalties()) }

// listPenalties returns the evidence against l, the strongest first.
func (l layout) listPenalties() []int {
	toInt := map[bool]int{true: 1}
	dataRowCount := len(l.rows) - l.headerIndex - 1
	return []int{
		toInt[2*l.misfitCount > dataRowCount || l.scanFailed && dataRowCount == 0],
		toInt[l.hasStrayQuote(l.rows[l.headerIndex])],
		toInt[l.titleDoubt != nil],
		toInt[l.misfitCount > 0],
		int(l.rows[l.headerIndex].start),
		toInt[l.scanFailed],
		l.misfitCount,
	}
}

func readLayout(text string, offset int, delimiter string, allowTitle bool) layout {
	sample, err := scanGrid(text, offset, delimiter, sampleRowCount)
	l := layout{grid: sample, scanFailed: err != nil}
	if len(l.rows) == 0 {
		return l
	}
	if allowTitle {
		l.headerIndex, l.titleDoubt = sample.findHeader()
	}
	for _, span := range l.rows[l.headerIndex+1:] {
		if span.cellCount != l.rows[l.headerIndex].cellCount {
			l.misfitCount++
		}
	}
	return l
}

// findHeader returns the index of the header: the first row that is as wide as most rows, if the rows above it are titles.
// The error is set if they may equally be a header and its data.
func (g *grid) findHeader() (int, *Error) {
	width := max(g.findCommonWidth(), 2)
	index := slices.IndexFunc(g.rows, func(span rowSpan) bool { return g.measureRow(span) >= width })
	if index <= 0 {
		return 0, nil
	}
	first := g.rows[0]
	header := g.rows[index]
	isPadded := int(first.cellCount) >= g.measureRow(header)
	isSingleCell := !slices.ContainsFunc(g.rows[:index], func(span rowSpan) bool { return g.measureRow(span) > 1 })
	isSeparated := slices.ContainsFunc(g.rows[1:index+1], func(span rowSpan) bool { return span.followsEmptyRow })
	hasNames := g.hasOnlyNames(header)
	dataRowCount := len(g.rows) - index - 1
	wideRowCount := len(slices.DeleteFunc(slices.Clone(g.rows[index+1:]), func(span rowSpan) bool { return span.cellCount == 1 }))
	isCommonDelimiter := g.delimiter == "," || g.delimiter == "\t"
	switch {
	case isSeparated && hasNames && dataRowCount >= index-1:
		return index, nil
	case isSeparated && isSingleCell && dataRowCount > 0 && isName(g.readCell(header, 0)) && !g.hasLeadingSpace(header):
		return index, nil // a header with numbers, such as years
	case wideRowCount < max(index-1, 1) && !g.hasNumericColumn(index):
		return 0, nil // a sparse column, or a single column in which a few cells contain the delimiter
	case isPadded && !isSingleCell && hasNames && g.hasNumericColumn(index):
		// A header of two rows, or a data row that has text in a numeric column.
	case isPadded && (!isSingleCell || !hasNames):
		return 0, nil // a header whose last columns have no names
	case hasNames && g.hasNumericColumn(index):
		return index, nil
	case hasNames && isSingleCell && (g.measureRow(header) > 2 || !isPadded && isCommonDelimiter):
		return index, nil
	}
	return index, g.newTitleDoubt(header)
}

func (g *grid) newTitleDoubt(header rowSpan) *Error {
	first := g.rows[0]
	const format = "this row has %d cells separated by %q, but line %d has %d. If the lines above it are a title, pass {skipLines: %d}. " +
		"Otherwise pass {skipLines: 0} with the right delimiter, or {header: false} to get arrays."
	line := g.findRowLine(header)
	return &Error{line, fmt.Sprintf(format, g.measureRow(header), g.delimiter, g.findRowLine(first), g.measureRow(first), line-1)}
}

// findCommonWidth returns the most frequent width of the rows, or the greatest of several.
func (g *grid) findCommonWidth() int {
	counts := map[int]int{}
	common := 0
	for _, span := range g.rows {
		width := g.measureRow(span)
		counts[width]++
		if counts[width] > counts[common] || counts[width] == counts[common] && width > common {
			common = width
		}
	}
	return common
}

// hasOnlyNames reports whether each cell of a row could name a column. The first may be blank, as above row labels.
func (g *grid) hasOnlyNames(span rowSpan) bool {
	for column := range g.measureRow(span) {
		if cell := g.readCell(span, column); !isName(cell) && (column > 0 || cell != "") {
			return false
		}
	}
	return true
}

func isName(cell string) bool { return cell != "" && cell[0] != ' ' && !isNumeric(cell) }

// isNumeric reports whether cell looks like a number, a date or a time.
func isNumeric(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && strings.Trim(cell, "0123456789+-.,:/% TZ$€£") == ""
}

// hasNumericColumn reports whether some column is numeric in all rows below the row at index, of which there must be one.
func (g *grid) hasNumericColumn(index int) bool {
	below := g.rows[index+1:]
	for column := range int(g.rows[index].cellCount) {
		if len(below) > 0 && !slices.ContainsFunc(below, func(span rowSpan) bool { return !isNumeric(g.readCell(span, column)) }) {
			return true
		}
	}
	return false
}

// hasStrayQuote reports whether a cell of a row that is not quoted contains a quote, as when a wrong delimiter divides a quoted cell.
func (g *grid) hasStrayQuote(span rowSpan) bool {
	for column := range int(span.cellCount) {
		if raw := g.readRawCell(span, column); strings.Contains(raw, `"`) && len(raw) == len(g.readCell(span, column)) {
			return true
		}
	}
	return false
}

// hasLeadingSpace reports whether a space follows each delimiter in a row.
func (g *grid) hasLeadingSpace(span rowSpan) bool {
	for column := 1; column < int(span.cellCount); column++ {
		if !strings.HasPrefix(g.readRawCell(span, column), " ") {
			return false
		}
	}
	return span.cellCount > 1
}
