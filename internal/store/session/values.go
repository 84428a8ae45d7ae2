package session

import (
	"maps"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// Values are the values that session.set has stored, as JSON by key.
type Values map[string][]byte

// KeyAndValue returns the key and the value in the input of a lookup about values.
func KeyAndValue(input []byte) (key string, value []byte) {
	arguments := append(slices.Collect(rawjson.Elements(input)), nil, nil)
	return rawjson.Text(arguments[0]), arguments[1]
}

// Apply does what session.get, set, delete or keys does, and returns the answer.
func (v Values) Apply(op run.Op, key string, value []byte) []byte {
	old, had := v[key]
	switch op {
	case run.OpSessionGet:
		return slices.Concat([]byte("["), old, []byte("]"))
	case run.OpSessionSet:
		v[key] = value
		return []byte("null")
	case run.OpSessionDelete:
		delete(v, key)
		return rawjson.Bool(had)
	default:
		return rawjson.Strings(slices.Sorted(maps.Keys(v)))
	}
}
