package catalog

import (
	"slices"
	"strings"
	"unicode"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

// isReservedTool reports whether JavaScript reads the property name implicitly, to await, print or convert an object.
func isReservedTool(name string) bool {
	switch name {
	case "then", "toJSON", "toString", "valueOf", "constructor", "hasOwnProperty", "__proto__":
		return true
	}
	return false
}

// isReservedNamespace is isReservedTool plus the other properties of the tools object: search, $codemode and every path.
func isReservedNamespace(name string) bool {
	_, _, isPath := SplitPath(name)
	return isPath || name == "search" || name == "$codemode" || isReservedTool(name)
}

// EscapeReservedNames returns server and tool, each with an underscore appended if it is a reserved name, as in a path.
func EscapeReservedNames(server, tool string) (namespace, member string) {
	if isReservedNamespace(server) {
		server += "_"
	}
	if isReservedTool(tool) {
		tool += "_"
	}
	return server, tool
}

// assignNames sorts items by name and removes duplicates. It returns the items, the key of each (its name in paths),
// and a map from every name and alias to the index of its item.
//
// An item has its Underscored name as an alias, unless that collides with another item's name or alias.
// Underscores are appended to a reserved name until it is unique.
func assignNames[T any](items []T, getName func(T) string, isReserved func(string) bool) ([]T, []string, map[string]int) {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(getName(a), getName(b)) })
	items = slices.CompactFunc(items, func(a, b T) bool { return getName(a) == getName(b) })

	keys := make([]string, len(items))
	indexByAlias := make(map[string]int, len(items))
	aliases := make([]string, len(items))
	aliasCounts := map[string]int{}
	for i, item := range items {
		keys[i] = getName(item)
		indexByAlias[keys[i]] = i
		aliases[i] = ReplacePunctuation(keys[i])
		if aliases[i] != keys[i] {
			aliasCounts[aliases[i]]++
		}
	}
	for i, alias := range aliases {
		_, taken := indexByAlias[alias]
		switch {
		case isReserved(keys[i]):
			for taken || aliasCounts[alias] > 0 {
				alias += "_"
				_, taken = indexByAlias[alias]
			}
			keys[i] = alias
			indexByAlias[alias] = i
		case !taken && aliasCounts[alias] == 1 && !isReserved(alias):
			indexByAlias[alias] = i
			if typescript.IsIdentifier(alias) {
				keys[i] = alias
			}
		}
	}
	return items, keys, indexByAlias
}

// ReplacePunctuation returns the alias of name, in which every character except letters, digits and $ is an underscore.
func ReplacePunctuation(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
}

// SplitPath parses a path such as tools.a.b or tools["a"]["b-c"]. Quoted names use JSON string syntax.
func SplitPath(path string) (namespace, tool string, ok bool) {
	if namespace, tool, rest, ok := CutPath(path); ok && rest == "" {
		return namespace, tool, true
	}
	return "", "", false
}

// CutPath parses the path at the start of text, such as a signature, and also returns the text after it.
func CutPath(text string) (namespace, tool, rest string, ok bool) {
	rest, isPath := strings.CutPrefix(text, "tools")
	if !isPath {
		return "", "", "", false
	}
	namespace, rest, hasNamespace := cutMember(rest)
	tool, rest, hasTool := cutMember(rest)
	return namespace, tool, rest, hasNamespace && hasTool
}

// cutMember parses the property accessor at the start of text: .name or ["name"].
func cutMember(text string) (name, rest string, ok bool) {
	if strings.HasPrefix(text, ".") {
		end := 1
		for end < len(text) && typescript.IsIdentifierByte(text[end]) {
			end++
		}
		return text[1:end], text[end:], end > 1
	}
	if !strings.HasPrefix(text, `["`) {
		return "", "", false
	}
	data := []byte(text)
	end := rawjson.SkipValue(data, 1)
	if end < 0 || !strings.HasPrefix(text[end:], "]") {
		return "", "", false
	}
	unquoted, ok := rawjson.AppendUnquoted(nil, data[1:end])
	return string(unquoted), text[end+1:], ok
}
