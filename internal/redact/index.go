package redact

import (
	"encoding/binary"
	"slices"
)

const (
	gramSize   = 4
	maxStride  = 64
	filterBits = 16
)

// An index searches for many patterns in one pass. It samples one gram (four bytes) every stride bytes. stride is
// small enough that every occurrence of a pattern contains a complete sampled gram.
type index struct {
	stride    int
	filter    [1 << filterBits / 64]uint64 // a Bloom filter over the keys of positions
	positions map[uint32][]gramPosition
}

// A gramPosition is the offset of a gram in a pattern.
type gramPosition struct {
	pattern string
	offset  int
}

type span struct {
	start, end  int
	replacement string // empty means Mask
}

func newIndex(patterns []string) *index {
	x := &index{stride: maxStride, positions: map[uint32][]gramPosition{}}
	for _, pattern := range patterns {
		x.stride = min(x.stride, len(pattern)-gramSize+1)
	}
	for _, pattern := range patterns {
		for offset := range x.stride {
			gram := binary.LittleEndian.Uint32([]byte(pattern[offset : offset+gramSize]))
			word, bit := filterPosition(gram)
			x.filter[word] |= bit
			x.positions[gram] = append(x.positions[gram], gramPosition{pattern, offset})
		}
	}
	return x
}

func filterPosition(gram uint32) (word uint32, bit uint64) {
	hash := gram * 0x9E3779B1 >> (32 - filterBits)
	return hash / 64, 1 << (hash % 64)
}

// nextCandidate returns the first of the indexes i, i+stride, ... whose gram passes the filter, or -1.
func (x *index) nextCandidate(data []byte, i int) int {
	for stride := x.stride; i+gramSize <= len(data); i += stride {
		if word, bit := filterPosition(binary.LittleEndian.Uint32(data[i : i+gramSize])); x.filter[word]&bit != 0 {
			return i
		}
	}
	return -1
}

// findAll returns the occurrences in data, ordered by their starts. They may overlap.
func (x *index) findAll(data []byte) (matches []span) {
	for i := x.nextCandidate(data, 0); i >= 0; i = x.nextCandidate(data, i+x.stride) {
		for _, position := range x.positions[binary.LittleEndian.Uint32(data[i:])] {
			start := i - position.offset
			if end := start + len(position.pattern); start >= 0 && end <= len(data) && string(data[start:end]) == position.pattern {
				matches = append(matches, span{start: start, end: end})
			}
		}
	}
	slices.SortFunc(matches, compareStart)
	return matches
}

func compareStart(a, b span) int { return a.start - b.start }
