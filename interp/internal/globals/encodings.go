package globals

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// encodeString implements host.encode(text, encoding), which returns an ArrayBuffer. Like Buffer.from, it accepts invalid input.
func (r *realm) encodeString(call goja.FunctionCall) goja.Value {
	text := call.Argument(0).(goja.String)
	var bytes []byte
	switch call.Argument(1).String() {
	case "utf8":
		bytes = []byte(text.String())
	case "hex":
		bytes, _ = hex.DecodeString(text.String()) // keeps the bytes before the first invalid digit
	case "base64", "base64url":
		data, _, _ := strings.Cut(text.String(), "=")
		data = strings.Map(normalizeBase64Digit, data)
		if len(data)%4 == 1 { // a trailing 6-bit group is not a complete byte
			data = data[:len(data)-1]
		}
		bytes, _ = base64.RawStdEncoding.DecodeString(data) // cannot fail: data has only valid digits
	case "utf16le":
		for i := range text.Length() {
			bytes = binary.LittleEndian.AppendUint16(bytes, text.CharAt(i))
		}
	default:
		for i := range text.Length() {
			bytes = append(bytes, byte(text.CharAt(i)))
		}
	}
	return r.vm.ToValue(r.vm.NewArrayBuffer(bytes))
}

// normalizeBase64Digit maps a base64 or base64url digit to the standard alphabet. It returns -1 for any other character.
func normalizeBase64Digit(r rune) rune {
	switch {
	case r == '-':
		return '+'
	case r == '_':
		return '/'
	case r == '+', r == '/', '0' <= r && r <= '9', 'a' <= r|0x20 && r|0x20 <= 'z':
		return r
	}
	return -1
}

// decodeBytes implements host.decode(bytes, encoding, strict). If strict is true, it returns undefined for invalid UTF-8.
func (r *realm) decodeBytes(call goja.FunctionCall) goja.Value {
	bytes := r.exportBytes(call.Argument(0))
	switch encoding := call.Argument(1).String(); encoding {
	case "utf8":
		if !utf8.Valid(bytes) {
			if call.Argument(2).ToBoolean() {
				return goja.Undefined()
			}
			bytes, _ = unicode.UTF8.NewDecoder().Bytes(bytes) // cannot fail: invalid bytes become U+FFFD
		}
		return r.vm.ToValue(string(bytes))
	case "windows-1252":
		return newUTF16String(len(bytes), func(i int) uint16 {
			if char := charmap.Windows1252.DecodeByte(bytes[i]); char != utf8.RuneError {
				return uint16(char)
			}
			return uint16(bytes[i])
		})
	case "hex":
		return r.vm.ToValue(hex.EncodeToString(bytes))
	case "base64":
		return r.vm.ToValue(base64.StdEncoding.EncodeToString(bytes))
	case "base64url":
		return r.vm.ToValue(base64.RawURLEncoding.EncodeToString(bytes))
	case "utf16le":
		return newUTF16String(len(bytes)/2, func(i int) uint16 { return binary.LittleEndian.Uint16(bytes[2*i:]) })
	case "utf16be":
		return newUTF16String(len(bytes)/2, func(i int) uint16 { return binary.BigEndian.Uint16(bytes[2*i:]) })
	case "ascii":
		return newUTF16String(len(bytes), func(i int) uint16 { return uint16(bytes[i] & 0x7F) })
	}
	return newUTF16String(len(bytes), func(i int) uint16 { return uint16(bytes[i]) })
}

func newUTF16String(length int, unit func(i int) uint16) goja.Value {
	units := make([]uint16, length)
	for i := range units {
		units[i] = unit(i)
	}
	return goja.StringFromUTF16(units)
}

// exportBytes returns the backing memory of a Uint8Array. It throws a TypeError for any other value.
func (r *realm) exportBytes(value goja.Value) []byte {
	bytes, ok := value.Export().([]byte)
	if !ok {
		panic(r.vm.NewTypeError("Expected a Uint8Array"))
	}
	return bytes
}
