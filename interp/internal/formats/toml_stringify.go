package formats

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// A tomlWriter writes TOML in the order of the keys. The library's encoder sorts the keys of a map.
type tomlWriter struct {
	*Realm
	out []byte
}

// stringifyTOML implements TOML.stringify(object).
func (r *Realm) stringifyTOML(call goja.FunctionCall) goja.Value {
	root := r.readSource(call.Argument(0))
	if root.kind != kindMap {
		panic(r.vm.NewTypeError("TOML.stringify takes an object, because a TOML document is a table"))
	}
	w := tomlWriter{Realm: r}
	w.writeTable(nil, root, false)
	return r.vm.ToValue(gojaunsafe.AsString(w.out))
}

// writeTable writes the header of the table at path, its key-value pairs, and then its sub-tables.
func (w *tomlWriter) writeTable(path []string, table source, isArrayElement bool) {
	w.checkDepth("TOML.stringify", len(path))
	type section struct {
		member
		elements []source // of a member of kindList
	}
	var pairs, sections []section
	for _, entry := range w.readTableMembers(table) {
		item := section{member: entry}
		if entry.kind == kindList {
			item.elements = w.readElements(entry.source)
		}
		isTableArray := len(item.elements) > 0 && !slices.ContainsFunc(item.elements, func(element source) bool { return element.kind != kindMap })
		if entry.kind == kindMap || isTableArray {
			sections = append(sections, item)
		} else {
			pairs = append(pairs, item)
		}
	}
	if isArrayElement {
		w.writeHeader("[[", path, "]]\n")
	} else if len(path) > 0 && (len(pairs) > 0 || len(sections) == 0) {
		w.writeHeader("[", path, "]\n")
	}
	for _, pair := range pairs {
		w.writeKey(pair.key)
		w.out = append(w.out, " = "...)
		if pair.kind == kindList {
			w.writeArray(pair.key, pair.elements, len(path)+1)
		} else {
			w.writeInline(pair.member, len(path)+1)
		}
		w.out = append(w.out, '\n')
	}
	for _, item := range sections {
		if item.kind == kindMap {
			w.writeTable(append(path, item.key), item.source, false)
		}
		for _, element := range item.elements {
			w.writeTable(append(path, item.key), element, true)
		}
	}
}

// readTableMembers omits the members that are null, because TOML represents null as an absent key.
func (w *tomlWriter) readTableMembers(table source) []member {
	return slices.DeleteFunc(w.readMembers(table), func(entry member) bool { return entry.kind == kindNull })
}

func (w *tomlWriter) writeHeader(opening string, path []string, closing string) {
	if len(w.out) > 0 {
		w.out = append(w.out, '\n')
	}
	w.out = append(w.out, opening...)
	for i, key := range path {
		if i > 0 {
			w.out = append(w.out, '.')
		}
		w.writeKey(key)
	}
	w.out = append(w.out, closing...)
}

func (w *tomlWriter) writeKey(key string) {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return !isBareKeyCharacter(r) }) {
		w.out = appendQuoted(w.out, key)
	} else {
		w.out = append(w.out, key...)
	}
}

func isBareKeyCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// writeInline writes the value of entry on one line. The key is for errors.
func (w *tomlWriter) writeInline(entry member, depth int) {
	w.checkDepth("TOML.stringify", depth)
	switch entry.kind {
	case kindOmitted, kindNull:
		panic(w.vm.NewTypeError("TOML has no null, but the array %q contains null or undefined", truncate.Text(entry.key, 80)))
	case kindString:
		w.out = appendQuoted(w.out, entry.text)
	case kindNumber:
		w.out = append(w.out, formatNumber(entry.text, "inf", "nan")...)
	case kindList:
		w.writeArray(entry.key, w.readElements(entry.source), depth)
	case kindMap:
		w.out = append(w.out, '{')
		for i, child := range w.readTableMembers(entry.source) {
			w.writeSeparator(i)
			w.writeKey(child.key)
			w.out = append(w.out, " = "...)
			w.writeInline(child, depth+1)
		}
		w.out = append(w.out, '}')
	default:
		w.out = append(w.out, entry.text...)
	}
}

func (w *tomlWriter) writeArray(key string, elements []source, depth int) {
	w.out = append(w.out, '[')
	for i, element := range elements {
		w.writeSeparator(i)
		w.writeInline(member{key, element}, depth+1)
	}
	w.out = append(w.out, ']')
}

func (w *tomlWriter) writeSeparator(index int) {
	if index > 0 {
		w.out = append(w.out, ", "...)
	}
}
