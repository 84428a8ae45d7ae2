package csv

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Options control Parse. The zero value detects the delimiter and the header.
type Options struct {
	Delimiter string
	SkipLines *int     // if set, the number of lines above the first row; no title is detected
	NoHeader  bool     // the first row is data
	Names     []string // if not nil, the column names; the first row is data
}

// A Sheet is parsed text.
type Sheet struct {
	// Names has the distinct name of each column. It is nil if Options.NoHeader is set.
	Names []string

	grid      *grid
	columns   []int // the source column of each name
	trimCells bool  // spaces around an unquoted cell are padding
}

// Parse indexes text, which has no byte-order mark.
func Parse(text string, options Options) (*Sheet, *Error) {
	if len(text) >= math.MaxInt32 {
		return nil, &Error{1, "the text is longer than 2 GiB"}
	}
	if offset := strings.IndexByte(text[:min(len(text), 8)], 0); offset >= 0 {
		return nil, &Error{findLine(text, offset), "the text has a NUL character, so it is binary or UTF-16. Pass the bytes, or decode them with TextDecoder."}
	}
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file character of DOS
	offset := 0
	if body, isFenced := strings.CutSuffix(strings.TrimRight(text, "\r\n"), "\n```"); isFenced && strings.HasPrefix(text, "```") { // a Markdown code block
		text = body
		offset = skipLines(text, 1)
	}
	if options.SkipLines != nil {
		offset = max(offset, skipLines(text, *options.SkipLines))
	}
	if directive := strings.TrimRight(text[:skipLines(text, 1)], "\r\n"); len(directive) == len("sep=;") && strings.EqualFold(directive[:4], "sep=") { // Excel's declaration
		options.Delimiter = cmp.Or(options.Delimiter, directive[4:])
		offset = max(offset, skipLines(text, 1))
	}
	hasHeader := !options.NoHeader && options.Names == nil
	detected, err := detectLayout(text, offset, options.Delimiter, options.SkipLines == nil)
	if !hasHeader && (err == nil || err == detected.titleDoubt) { // a title helps to detect the delimiter, but it is a row like any other
		detected.headerIndex = 0
		err = nil
	}
	if err != nil {
		return nil, err
	}
	cells, err := scanGrid(text, offset, detected.delimiter, math.MaxInt)
	if err != nil {
		return nil, err
	}
	cells.rows = cells.rows[detected.headerIndex:]
	sheet := &Sheet{grid: cells}
	if options.NoHeader || len(cells.rows) == 0 {
		return sheet, nil
	}
	names := options.Names
	if hasHeader {
		names = sheet.takeHeader()
	}
	for _, span := range cells.rows {
		if int(span.cellCount) > len(names) && cells.measureRow(span) > len(names) {
			const format = "this row has %d cells separated by %q, but the header has %d. A cell that contains the delimiter must be quoted; {header: false} reads rows of any length."
			return nil, &Error{cells.findRowLine(span), fmt.Sprintf(format, cells.measureRow(span), cells.delimiter, len(names))}
		}
	}
	sheet.nameColumns(names)
	return sheet, nil
}

// takeHeader removes the first row and returns its trimmed cells.
func (s *Sheet) takeHeader() []string {
	header := s.grid.rows[0]
	s.grid.rows = s.grid.rows[1:]
	s.trimCells = s.grid.hasLeadingSpace(header)
	names := make([]string, header.cellCount)
	for column := range names {
		names[column] = s.grid.readCell(header, column)
		if !strings.HasSuffix(s.grid.readRawCell(header, column), `"`) {
			names[column] = strings.TrimSpace(names[column])
		}
	}
	return names
}

// nameColumns sets Names. It drops a column that has neither a name nor content, and adds a number to an empty or repeated name.
func (s *Sheet) nameColumns(names []string) {
	hasContent := make([]bool, len(names))
	if slices.Contains(names, "") {
		for _, span := range s.grid.rows {
			for column := range min(int(span.cellCount), len(names)) {
				hasContent[column] = hasContent[column] || !isBlank(s.grid.readRawCell(span, column))
			}
		}
	}
	reserved := make(map[string]bool, len(names))
	for _, name := range names {
		reserved[name] = true
	}
	useCounts := make(map[string]int, len(names))
	for column, name := range names {
		if name == "" && !hasContent[column] {
			continue
		}
		base := cmp.Or(name, "column"+strconv.Itoa(column+1))
		unique := base
		for unique != name && reserved[unique] || unique == name && useCounts[name] > 0 {
			useCounts[base] = max(useCounts[base], 1) + 1
			unique = base + "_" + strconv.Itoa(useCounts[base])
		}
		useCounts[name] = max(useCounts[name], 1)
		reserved[unique] = true
		s.Names = append(s.Names, unique)
		s.columns = append(s.columns, column)
	}
}

// CountRows returns the number of data rows.
func (s *Sheet) CountRows() int { return len(s.grid.rows) }

// CountCells returns the number of cells that the text has in a row.
func (s *Sheet) CountCells(row int) int { return int(s.grid.rows[row].cellCount) }

// ReadCell returns the content of a cell, or "" if the row is too short. If there are Names, column is an index of them.
func (s *Sheet) ReadCell(row, column int) string {
	if s.columns != nil {
		column = s.columns[column]
	}
	span := s.grid.rows[row]
	cell := s.grid.readCell(span, column)
	if s.trimCells && len(cell) == len(s.grid.readRawCell(span, column)) {
		return strings.Trim(cell, " ")
	}
	return cell
}
