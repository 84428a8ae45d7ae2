// Package alloc allocates slices that may be many megabytes long.
package alloc

import (
	"bytes"
	"strings"
	"unsafe"
)

const (
	// hugePageSize is the size of a transparent huge page on Linux.
	hugePageSize = 2 << 20

	// minUnclearedSize is the size in bytes from which zeroing memory is a significant part of the cost of filling it.
	minUnclearedSize = 32 << 10
)

// Make is like make([]T, 0, capacity), but the memory may not be zeroed. T must not contain pointers. For a large
// slice it requests huge pages, because the page faults for small pages cost more than parsing the data.
func Make[T any](capacity int) []T {
	size := uintptr(capacity) * unsafe.Sizeof(*new(T))
	if size < minUnclearedSize {
		return make([]T, 0, capacity)
	}
	var builder strings.Builder // the only standard type that allocates without zeroing
	builder.Grow(int(size))
	builder.WriteByte(0) // an empty string need not point to its memory
	start := unsafe.Pointer(unsafe.StringData(builder.String()))
	if size >= 2*hugePageSize {
		alignmentOffset := -uintptr(start) % hugePageSize
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Add(start, alignmentOffset)), (size-alignmentOffset)&^(hugePageSize-1)))
	}
	return unsafe.Slice((*T)(start), capacity)[:0]
}

// Clone is like bytes.Clone, but allocates a large copy with Make.
func Clone(data []byte) []byte {
	if len(data) < 2*hugePageSize {
		return bytes.Clone(data)
	}
	return append(Make[byte](len(data)), data...)
}
