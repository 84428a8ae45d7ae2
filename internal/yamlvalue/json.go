package yamlvalue

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/internal/rawjson"
)

// ConvertToJSON returns the first document of text as compact JSON. It allows repeated keys, as a JSON parser does.
func ConvertToJSON(text string) ([]byte, error) {
	documents, err := Reader[[]byte]{Builder: jsonBuilder{}, AllowRepeatedKeys: true}.ReadDocuments(text)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errors.New("it is empty")
	}
	return documents[0].Value, nil
}

type jsonBuilder struct{}

func (jsonBuilder) NewNull() []byte              { return []byte("null") }
func (jsonBuilder) NewBool(value bool) []byte    { return rawjson.Bool(value) }
func (jsonBuilder) NewString(text string) []byte { return rawjson.AppendQuoted(nil, text) }

func (jsonBuilder) NewInteger(digits string, base int) ([]byte, error) {
	if len(digits) > numeral.MaxDigits {
		return nil, numeral.ErrTooLong
	}
	integer, _ := new(big.Int).SetString(digits, base)
	return integer.Append(nil, 10), nil
}

func (b jsonBuilder) NewFloat(value float64) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return b.NewNull()
	}
	return strconv.AppendFloat(nil, value, 'g', -1, 64)
}

func (jsonBuilder) NewArray(elements [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

func (jsonBuilder) NewObject(keys []string, values [][]byte) []byte {
	size := len("{}")
	for i, key := range keys {
		size += len(key) + len(`"":,`) + len(values[i])
	}
	object := append(make([]byte, 0, size), '{')
	for i, key := range keys {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(rawjson.AppendQuoted(object, key), ':'), values[i]...)
	}
	return append(object, '}')
}
