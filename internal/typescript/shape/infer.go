package shape

import (
	"bytes"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	denseSampleCount = 24     // this many leading elements of an array are all sampled; after them the stride grows
	maxSamples       = 20_000 // after this many values in total, only the first element of each array is sampled
)

// Infer returns the shape of a JSON value, or nil if it is malformed. It makes one pass over json,
// and samples a bounded number of values.
func Infer(json []byte) *Shape {
	r := sampler{data: json}
	s, end := r.inferValue(rawjson.SkipSpace(json, 0), 0, nil)
	if end < 0 || rawjson.SkipSpace(json, end) != len(json) {
		return nil
	}
	return s.limitSize()
}

type sampler struct {
	data        []byte
	sampleCount int
}

// inferValue returns the shape and end offset of the value at data[i], whose property name is key.
// The offset is -1 if the value is malformed.
func (r *sampler) inferValue(i, depth int, key []byte) (*Shape, int) {
	if i < 0 || i >= len(r.data) {
		return nil, -1
	}
	r.sampleCount++
	descend := depth < maxDepth && r.sampleCount < 2*maxSamples
	switch first := r.data[i]; {
	case first == '{' && descend:
		return r.inferObject(i, depth, key)
	case first == '[' && descend:
		return r.inferArray(i, depth)
	}
	end := rawjson.SkipValue(r.data, i)
	if end < 0 {
		return nil, -1
	}
	kind := detectKind(r.data[i:end])
	if kind == 0 {
		return nil, -1
	}
	return &Shape{Kinds: kind}, end
}

func detectKind(value []byte) Kinds {
	const maxSafeInteger = "9007199254740991"
	switch digits := bytes.TrimPrefix(value, []byte("-")); {
	case value[0] == '"':
		return String
	case value[0] == '{':
		return Object
	case value[0] == '[':
		return Array
	case string(value) == "true" || string(value) == "false":
		return Boolean
	case string(value) == "null":
		return Null
	case len(digits) == 0 || digits[0] < '0' || digits[0] > '9':
		return 0
	case len(digits) < len(maxSafeInteger) || bytes.ContainsAny(digits, ".eE") ||
		len(digits) == len(maxSafeInteger) && string(digits) <= maxSafeInteger:
		return Number
	}
	return BigInt
}

func (r *sampler) inferArray(i, depth int) (*Shape, int) {
	s := &Shape{Kinds: Array}
	index := -1
	nextSampleIndex := 0
	end := rawjson.WalkArray(r.data, i, func(i int) int {
		index++
		if index != nextSampleIndex || index > 0 && r.sampleCount > maxSamples {
			return rawjson.SkipValue(r.data, i)
		}
		nextSampleIndex += 1 + index/denseSampleCount*3
		element, end := r.inferValue(i, depth+1, nil)
		s.Element = merge(s.Element, element)
		return end
	})
	return s, end
}

func (r *sampler) inferObject(i, depth int, name []byte) (*Shape, int) {
	s := &Shape{Kinds: Object}
	keyCount := 0
	dataKeyCount := 0
	end := rawjson.WalkObject(r.data, i, func(key []byte, start int) int {
		keyCount++
		if keyCount > maxFields+1 {
			return rawjson.SkipValue(r.data, start)
		}
		value, end := r.inferValue(start, depth+1, key)
		if end < 0 {
			return -1
		}
		if isDataKey(key) || isKeyRepeatedInValue(key, r.data[start:end]) {
			s.Values = merge(s.Values, value)
			dataKeyCount++
		} else if s.findField(string(key), 0).Shape == nil {
			s.Fields = append(s.Fields, Field{Name: string(key), Shape: value})
		}
		return end
	})
	if keyCount > maxFields || 2*dataKeyCount >= keyCount || isMapName(name) && haveSimilarShapes(s.Fields) || isHomogeneousMap(s.Fields) {
		s.collapseToMap()
	}
	return s, end
}
