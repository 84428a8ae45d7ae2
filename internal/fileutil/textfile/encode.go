package textfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// EncodeLike reverses Decode: it converts UTF-8 text to the encoding and byte-order mark of original.
func EncodeLike(text, original []byte) []byte {
	const mark = '\uFEFF'
	if bytes.HasPrefix(original, []byte(string(mark))) {
		return slices.Concat([]byte(string(mark)), text)
	}
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		if data := order.AppendUint16(nil, mark); bytes.HasPrefix(original, data) {
			for _, unit := range utf16.Encode(bytes.Runes(text)) {
				data = order.AppendUint16(data, unit)
			}
			return data
		}
	}
	return text
}
