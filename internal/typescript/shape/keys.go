package shape

import (
	"bytes"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
)

// isDataKey reports whether key looks like data (an ID, address, path, date or free text) rather than a field name.
func isDataKey(key []byte) bool {
	name := bytes.TrimLeft(key, "_$@#")
	if len(name) == 0 || len(name) > 48 || name[0] >= '0' && name[0] <= '9' {
		return true
	}
	var lowerCount, upperCount, digitCount, digitRunCount, caseTransitionCount int
	for i, c := range name {
		switch {
		case 'a' <= c && c <= 'z':
			lowerCount++
		case 'A' <= c && c <= 'Z':
			upperCount++
			if i > 0 && 'a' <= name[i-1] && name[i-1] <= 'z' {
				caseTransitionCount++
			}
		case '0' <= c && c <= '9':
			digitCount++
			if name[i-1] < '0' || name[i-1] > '9' {
				digitRunCount++
			}
			if name[i-1] == '-' || name[i-1] == '_' && isAllDigits(name[i:]) {
				return true // PROJ-12, user_7
			}
		case c != '_' && c != '-':
			return true
		}
	}
	isSerialNumber := digitCount > 3 || digitRunCount > 1 || digitCount > 1 && len(name)-digitCount == 1 && upperCount == 1 || digitCount > 0 && lowerCount == 0 && len(name) > 6
	isRandomID := len(name) >= 12 && (caseTransitionCount*4 >= len(name) || caseTransitionCount > 1 && upperCount*3 >= len(name))
	return isSerialNumber || isRandomID
}

func isAllDigits(text []byte) bool { return len(bytes.TrimLeft(text, "0123456789")) == 0 }

// isKeyRepeatedInValue reports whether value is an object whose ID or name equals key.
func isKeyRepeatedInValue(key, value []byte) bool {
	for name, member := range rawjson.Members(value[:min(len(value), 512)]) {
		switch string(name) {
		case "id", "name", "key", "login", "username", "slug", "symbol", "code":
			if len(member) == len(key)+2 && bytes.Equal(member[1:len(member)-1], key) {
				return true
			}
		}
	}
	return false
}

// isMapName reports whether a field name such as byUser or scoreMap implies that the value is a map.
func isMapName(name []byte) bool {
	words := slices.Collect(fuzzy.Words(string(name)))
	for i, word := range words {
		switch last := i == len(words)-1; strings.ToLower(word) {
		case "by", "per":
			return !last
		case "map", "dict", "lookup", "env", "dependencies", "labels", "annotations", "users", "members", "scores", "balances":
			if last {
				return true
			}
		}
	}
	return false
}

// isHomogeneousMap reports whether fields are so many and so similar that they are probably the entries of a map.
func isHomogeneousMap(fields []Field) bool {
	if len(fields) < 3 || !haveSimilarShapes(fields) {
		return false
	}
	return len(fields[0].Shape.Fields) > 1 || len(fields) > 40
}

// hasVaryingKeys reports whether merged objects have over maxFields fields, or have similar values but no key in common.
func hasVaryingKeys(fields []Field) bool {
	return len(fields) > maxFields ||
		len(fields) >= 3 && !slices.ContainsFunc(fields, func(f Field) bool { return !f.Optional }) && haveSimilarShapes(fields)
}

// haveSimilarShapes reports whether the values have the same type and, if they are objects, mostly the same fields.
func haveSimilarShapes(fields []Field) bool {
	for _, f := range fields {
		a := fields[0].Shape
		b := f.Shape
		if a == nil || b == nil || a.Kinds&^Null != b.Kinds&^Null {
			return false
		}
		sharedCount := 0
		for i, inner := range a.Fields {
			if b.findField(inner.Name, i).Shape != nil {
				sharedCount++
			}
		}
		if 3*sharedCount < 2*max(len(a.Fields), len(b.Fields)) {
			return false
		}
	}
	return true
}
