package gojaunsafe

import (
	"unicode/utf8"
	"unsafe"

	"github.com/dop251/goja"
)

// A string of up to maxPooledStringLength bytes is copied, so that it does not keep a large source buffer reachable.
const maxPooledStringLength = 128

// StringAllocator creates strings for one runtime. Short strings are allocated in batches.
type StringAllocator struct {
	vm        *goja.Runtime
	asciiItab unsafe.Pointer
	headers   []string
	freeBytes []byte
}

// NewStringAllocator returns a string allocator for vm. It allocates its buffers on first use.
func NewStringAllocator(vm *goja.Runtime) *StringAllocator {
	return &StringAllocator{vm: vm, asciiItab: gojaLayout().ascii}
}

// New is equivalent to vm.ToValue(text).
func (t *StringAllocator) New(text string) goja.Value {
	return t.wrapString(t.copyIfShort(text), isASCII(text))
}

// AllocateBytes returns a buffer of size bytes, to be filled and passed to FromBytes.
func (t *StringAllocator) AllocateBytes(size int) []byte {
	if size > maxPooledStringLength {
		return make([]byte, size)
	}
	if len(t.freeBytes) < size {
		t.freeBytes = make([]byte, 4*maxPooledStringLength)
	}
	buffer := t.freeBytes[:size:size]
	t.freeBytes = t.freeBytes[size:]
	return buffer
}

// FromBytes returns a string that shares memory with data. The caller must not modify data afterwards.
func (t *StringAllocator) FromBytes(data []byte) goja.Value {
	return t.wrapString(AsString(data), isASCII(AsString(data)))
}

// Substring is equivalent to text.Substring(start, end).
func (t *StringAllocator) Substring(text *CodeUnits, start, end int) goja.Value {
	switch {
	case text.UTF16 == nil && len(text.ASCII) <= maxPooledStringLength:
		return t.wrapString(AsString(text.ASCII[start:end]), true)
	case text.UTF16 == nil:
		return t.wrapString(t.copyIfShort(AsString(text.ASCII[start:end])), true)
	case end-start > maxPooledStringLength:
		return text.Substring(start, end)
	}
	buffer := t.AllocateBytes(end - start)
	for i, unit := range text.UTF16[start:end] {
		if unit >= utf8.RuneSelf {
			return text.Substring(start, end)
		}
		buffer[i] = byte(unit)
	}
	return t.wrapString(AsString(buffer), true)
}

func (t *StringAllocator) copyIfShort(text string) string {
	if len(text) > maxPooledStringLength {
		return text
	}
	buffer := t.AllocateBytes(len(text))
	copy(buffer, text)
	return AsString(buffer)
}

func (t *StringAllocator) wrapString(text string, ascii bool) goja.Value {
	var header *string
	switch {
	case !ascii:
		return t.vm.ToValue(text)
	case len(text) > maxPooledStringLength:
		header = new(text)
	default:
		if len(t.headers) == cap(t.headers) {
			t.headers = make([]string, 0, 32)
		}
		t.headers = append(t.headers, text)
		header = &t.headers[len(t.headers)-1]
	}
	value := interfaceHeader{t.asciiItab, unsafe.Pointer(header)}
	return *(*goja.Value)(unsafe.Pointer(&value))
}

// AsString converts data without copying. The caller must not modify data afterwards.
func AsString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func isASCII(text string) bool {
	var combinedBits byte
	for ; len(text) >= 8 && combinedBits < utf8.RuneSelf; text = text[8:] {
		combinedBits = text[0] | text[1] | text[2] | text[3] | text[4] | text[5] | text[6] | text[7]
	}
	for i := range min(len(text), 8) {
		combinedBits |= text[i]
	}
	return combinedBits < utf8.RuneSelf
}
