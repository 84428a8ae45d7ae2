package source

import (
	"slices"

	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja/file"
	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// A sourceMap maps positions in esbuild's output to offsets in its input, each in logarithmic time.
type sourceMap struct {
	consumer            *sourcemap.Consumer // nil if positions are unknown
	generated, original textIndex
}

// buildSourceMap runs esbuild again to get a source map. It is called lazily, because most runs need no positions.
func (s *Script) buildSourceMap() *sourceMap {
	consumer, _ := sourcemap.Parse("", s.buffer.runEsbuild(api.SourceMapExternal).Map)
	return &sourceMap{consumer, newTextIndex(s.javaScript), newTextIndex(s.buffer.wrapInFunction())}
}

// findOriginalOffset converts columns too: goja counts bytes, and a source map counts UTF-16 units.
func (m *sourceMap) findOriginalOffset(position file.Position) (int, bool) {
	if m.consumer == nil {
		return 0, false
	}
	start := m.generated.getLineOffset(position.Line)
	column := m.generated.countUnits(start+position.Column-1) - m.generated.countUnits(start)
	_, _, line, column, ok := m.consumer.Source(position.Line, column)
	if !ok {
		return 0, false
	}
	units := m.original.countUnits(m.original.getLineOffset(line)) + column
	offset, _ := slices.BinarySearch(m.original.unitCounts, int32(units))
	return offset, true
}

// A textIndex converts between the lines, byte offsets and UTF-16 offsets of a text.
type textIndex struct {
	lineOffsets []int
	unitCounts  []int32 // for each byte offset up to len(text), the UTF-16 units of the characters that end at or before it
}

func newTextIndex(text string) textIndex {
	index := textIndex{lineOffsets: []int{0}, unitCounts: make([]int32, len(text)+1)}
	for offset := 0; offset < len(text); {
		offset = findNextLine(text, offset)
		index.lineOffsets = append(index.lineOffsets, offset)
	}
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRuneInString(text[offset:])
		for i := 1; i <= size; i++ {
			index.unitCounts[offset+i] = index.unitCounts[offset]
		}
		offset += size
		index.unitCounts[offset] += int32(utf16.RuneLen(r))
	}
	return index
}

func (t textIndex) getLineOffset(line int) int {
	return t.lineOffsets[min(max(line, 1), len(t.lineOffsets))-1]
}

func (t textIndex) countUnits(offset int) int {
	return int(t.unitCounts[min(max(offset, 0), len(t.unitCounts)-1)])
}
