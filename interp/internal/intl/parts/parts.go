// Package parts builds formatted text and records the type of each part, for formatToParts.
package parts

import (
	"iter"
	"strings"
	"unicode"
)

// Literal is the type of a part that is not a formatted value, such as a separator.
const Literal = "literal"

// The values of Part.Source in a range.
const (
	Shared     = "shared"
	StartRange = "startRange"
	EndRange   = "endRange"
)

// A Part is one element of the result of formatToParts.
type Part struct {
	Kind, Value string
	Source      string // empty outside a range
}

// A Buffer builds a string from typed parts. The zero value is an empty buffer.
type Buffer struct {
	Source string // the source of the parts that are added next
	bytes  []byte
	spans  []partSpan
}

type partSpan struct {
	kind, source string
	end          int
}

// Reset empties the buffer and keeps its memory.
func (b *Buffer) Reset() {
	b.Source = ""
	b.bytes = b.bytes[:0]
	b.spans = b.spans[:0]
}

// Add appends a part, or extends the last part if it has the same kind. If their sources differ, the merged part has
// the source Shared.
func (b *Buffer) Add(kind, value string) {
	if value == "" {
		return
	}
	b.bytes = append(b.bytes, value...)
	if last := len(b.spans) - 1; last >= 0 && b.spans[last].kind == kind {
		b.spans[last].end = len(b.bytes)
		if b.spans[last].source != b.Source {
			b.spans[last].source = Shared
		}
		return
	}
	b.spans = append(b.spans, partSpan{kind, b.Source, len(b.bytes)})
}

// AddTrimmed is like Add, but adds the leading and trailing whitespace of value as Literal parts.
func (b *Buffer) AddTrimmed(kind, value string) {
	rest := strings.TrimLeftFunc(value, unicode.IsSpace)
	trimmed := strings.TrimRightFunc(rest, unicode.IsSpace)
	b.Add(Literal, value[:len(value)-len(rest)])
	b.Add(kind, trimmed)
	b.Add(Literal, rest[len(trimmed):])
}

func (b *Buffer) String() string { return string(b.bytes) }

// All yields the parts in order.
func (b *Buffer) All() iter.Seq[Part] {
	return func(yield func(Part) bool) {
		start := 0
		for _, p := range b.spans {
			if !yield(Part{p.kind, string(b.bytes[start:p.end]), p.source}) {
				return
			}
			start = p.end
		}
	}
}
