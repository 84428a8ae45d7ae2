package rawjson

import "github.com/go-json-experiment/json/jsontext"

// Valid reports whether data is one JSON value by the rules of JSON.parse: duplicate keys and invalid UTF-8 are
// allowed.
func Valid(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// QuoteIfInvalid returns data unchanged if it is empty or valid JSON, and otherwise as a JSON string. Malformed data
// from a server can then be embedded in a document without making the document invalid.
func QuoteIfInvalid(data []byte) []byte {
	if len(data) == 0 || Valid(data) {
		return data
	}
	return AppendQuoted(nil, data)
}
