package alloc_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/codemode/codemode/internal/alloc"
)

func TestMakeSurvivesGarbageCollection(t *testing.T) {
	for _, capacity := range []int{0, 1, 8<<10 - 1, 8 << 10, 1 << 20, 1<<20 + 1} {
		slice := alloc.Make[uint32](capacity)
		if len(slice) != 0 || cap(slice) != capacity {
			t.Fatalf("got length %d and capacity %d, expected 0 and %d", len(slice), cap(slice), capacity)
		}
		expected := slices.Repeat([]uint32{0xc0de}, capacity)
		slice = append(slice, expected...)
		runtime.GC()
		_ = append(alloc.Make[uint32](capacity), make([]uint32, capacity)...) // overwrites slice if its memory was freed
		if !slices.Equal(slice, expected) {
			t.Errorf("a slice of %d lost its content", capacity)
		}
	}
}
