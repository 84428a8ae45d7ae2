package condition

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNumberLength bounds the text of a number that is converted exactly.
const maxNumberLength = 400

// An outOfRangeNumber is a number that neither an int nor a float64 holds to the nearest integer.
// Expr cannot order it or calculate with it, so a condition that does so fails.
type outOfRangeNumber struct{ text string }

// DecodeInput converts JSON to the values of Expr. It rejects duplicate names, of which a server could read either.
func DecodeInput(input []byte) (any, error) {
	return decodeValue(jsontext.NewDecoder(bytes.NewReader(input), jsontext.AllowInvalidUTF8(true)))
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeObject(decoder)
	case '[':
		return decodeArray(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return decodeNumber(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func decodeObject(decoder *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		object[name], err = decodeValue(decoder)
		if err != nil {
			return nil, err
		}
	}
}

func decodeArray(decoder *jsontext.Decoder) (any, error) {
	array := []any{}
	for decoder.PeekKind() != ']' {
		element, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := decoder.ReadToken()
	return array, err
}

func decodeNumber(text string) any {
	if integer, err := strconv.Atoi(text); err == nil {
		return integer
	}
	float, err := strconv.ParseFloat(text, 64)
	if err != nil || len(text) > maxNumberLength {
		return outOfRangeNumber{text}
	}
	if math.Abs(float) < 1<<53 {
		return float
	}
	exact, isValid := new(big.Rat).SetString(text)
	if !isValid {
		return outOfRangeNumber{text}
	}
	if integer, err := strconv.Atoi(exact.RatString()); err == nil {
		return integer
	}
	return outOfRangeNumber{exact.RatString()}
}
