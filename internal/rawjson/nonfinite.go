package rawjson

import "bytes"

// ReplaceNonFinite returns data with null for each NaN, Infinity and -Infinity outside strings, which is how
// Python's json module writes such numbers. It returns data itself if there is none.
func ReplaceNonFinite(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) && !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	replaced := make([]byte, 0, len(data)+16)
	for i := 0; i < len(data); {
		if length := measureNonFinite(data[i:]); length > 0 {
			replaced = append(replaced, "null"...)
			i += length
			continue
		}
		end := i + 1
		if data[i] == '"' {
			end = SkipValue(data, i)
		}
		if end < 0 {
			return data
		}
		replaced = append(replaced, data[i:end]...)
		i = end
	}
	return replaced
}

// measureNonFinite returns the length of the non-finite literal that data starts with, or 0.
func measureNonFinite(data []byte) int {
	for _, literal := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if len(data) >= len(literal) && string(data[:len(literal)]) == literal {
			return len(literal)
		}
	}
	return 0
}
