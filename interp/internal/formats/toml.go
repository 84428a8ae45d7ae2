package formats

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/internal/truncate"
)

// A tableOrigin is the syntax that created a table. It determines which syntax may extend the table.
type tableOrigin uint8

const (
	originImplied   tableOrigin = iota // a prefix of a header's key
	originHeader                       // [key] or [[key]]
	originDottedKey                    // a prefix of a key before =
)

// A tomlTable is a table that later lines may extend.
type tomlTable struct {
	keyList
	values []any // a datum, a *tomlTable or a *tomlTableArray
	origin tableOrigin
	depth  int
}

// A tomlTableArray is the value of [[key]]. Only its last table can be extended, so the others are converted already.
type tomlTableArray struct {
	finished []datum
	last     *tomlTable
}

// A tomlReader builds values from the expressions of the library's parser. The library's decoder loses the order of keys,
// and its check for repeated keys takes quadratic time.
type tomlReader struct {
	*Realm
	parser  unstable.Parser
	objects *objectBuilder
	lastKey unstable.Range // the position for errors
}

// parseTOML implements TOML.parse(text).
func (r *Realm) parseTOML(call goja.FunctionCall) goja.Value {
	t := tomlReader{Realm: r, objects: r.newObjectBuilder()}
	t.parser.Reset([]byte(r.readText("TOML.parse", call.Argument(0))))
	root := &tomlTable{}
	current := root
	for t.parser.NextExpression() {
		if expression := t.parser.Expression(); expression.Kind == unstable.KeyValue {
			t.addKeyValue(current, expression)
		} else {
			current = t.openTable(root, expression)
		}
	}
	if err := t.parser.Error(); err != nil {
		data := t.parser.Data()
		offset := len(data)
		if failure := (*unstable.ParserError)(nil); errors.As(err, &failure) && len(failure.Highlight) > 0 {
			offset = min(max(cap(data)-cap(failure.Highlight), 0), offset) // Highlight is a slice of data
		}
		panic(t.newErrorAt(offset, err.Error()))
	}
	return r.resolveDatum(t.convertEntry(root))
}

func (t *tomlReader) newErrorAt(offset int, message string) *goja.Object {
	return t.newSyntaxError("TOML", 1+bytes.Count(t.parser.Data()[:offset], []byte("\n")), message)
}

func (t *tomlReader) newRedefinitionError(key string) *goja.Object {
	return t.newErrorAt(int(t.lastKey.Offset), fmt.Sprintf("the key %q is already defined", truncate.Text(key, 80)))
}

func (t *tomlReader) checkNesting(depth int) {
	if depth > maxDepth {
		panic(t.newErrorAt(int(t.lastKey.Offset), fmt.Sprintf("values are nested more than %d levels deep", maxDepth)))
	}
}

func (t *tomlReader) newTable(parent *tomlTable, origin tableOrigin) *tomlTable {
	t.checkNesting(parent.depth + 1)
	return &tomlTable{origin: origin, depth: parent.depth + 1}
}

func (table *tomlTable) addEntry(key string, entry any) {
	table.appendKey(key)
	table.values = append(table.values, entry)
}

// findEntry returns the value of key, or nil.
func (table *tomlTable) findEntry(key string) any {
	if index := table.findKey(key); index >= 0 {
		return table.values[index]
	}
	return nil
}

// resolveKey returns the last part of the key of expression, and the table that the parts before it select below table.
// It creates each missing table with origin.
func (t *tomlReader) resolveKey(table *tomlTable, expression *unstable.Node, origin tableOrigin) (*tomlTable, string) {
	for parts := expression.Key(); ; {
		parts.Next()
		t.lastKey = parts.Node().Raw
		key := string(parts.Node().Data)
		if parts.IsLast() {
			return table, key
		}
		var child *tomlTable
		switch entry := table.findEntry(key).(type) {
		case nil:
			child = t.newTable(table, origin)
			table.addEntry(key, child)
		case *tomlTable:
			child = entry
		case *tomlTableArray:
			child = entry.last
		}
		if child == nil || origin == originDottedKey && child.origin == originHeader {
			panic(t.newRedefinitionError(key))
		}
		if origin == originDottedKey {
			child.origin = origin
		}
		table = child
	}
}

// openTable returns the table that header defines.
func (t *tomlReader) openTable(root *tomlTable, header *unstable.Node) *tomlTable {
	parent, key := t.resolveKey(root, header, originImplied)
	isArray := header.Kind == unstable.ArrayTable
	table := t.newTable(parent, originHeader)
	switch entry := parent.findEntry(key).(type) {
	case nil:
		if isArray {
			parent.addEntry(key, &tomlTableArray{last: table})
		} else {
			parent.addEntry(key, table)
		}
		return table
	case *tomlTable:
		if !isArray && entry.origin == originImplied {
			entry.origin = originHeader
			return entry
		}
	case *tomlTableArray:
		if isArray {
			entry.finished = append(entry.finished, t.convertEntry(entry.last))
			entry.last = table
			return table
		}
	}
	panic(t.newRedefinitionError(key))
}

func (t *tomlReader) addKeyValue(table *tomlTable, expression *unstable.Node) {
	parent, key := t.resolveKey(table, expression, originDottedKey)
	if parent.findKey(key) >= 0 {
		panic(t.newRedefinitionError(key))
	}
	parent.addEntry(key, t.convertValue(expression.Value(), parent.depth+1))
}

// convertEntry converts an element of tomlTable.values to a datum.
func (t *tomlReader) convertEntry(entry any) datum {
	switch entry := entry.(type) {
	case *tomlTable:
		for i, child := range entry.values {
			entry.values[i] = t.convertEntry(child)
		}
		return t.objects.newObject(entry.keyList, entry.values)
	case *tomlTableArray:
		return &pendingArray{append(entry.finished, t.convertEntry(entry.last))}
	}
	return entry
}

func (t *tomlReader) convertValue(node *unstable.Node, depth int) datum {
	t.checkNesting(depth)
	switch node.Kind {
	case unstable.Array:
		var elements []datum
		for children := node.Children(); children.Next(); {
			elements = append(elements, t.convertValue(children.Node(), depth+1))
		}
		return &pendingArray{elements}
	case unstable.InlineTable:
		table := &tomlTable{depth: depth}
		for children := node.Children(); children.Next(); {
			t.addKeyValue(table, children.Node())
		}
		return t.convertEntry(table)
	}
	value, err := t.convertScalar(node.Kind, string(node.Data))
	if err != nil {
		panic(t.newErrorAt(int(node.Raw.Offset), err.Error()))
	}
	return value
}

func (t *tomlReader) convertScalar(kind unstable.Kind, text string) (goja.Value, error) {
	switch kind {
	case unstable.String:
		return t.texts.New(text), nil
	case unstable.Bool:
		return t.vm.ToValue(text == "true"), nil
	case unstable.Integer:
		return t.newInteger(numeral.SplitRadix(strings.ReplaceAll(text, "_", "")))
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			return goja.NaN(), nil
		}
		float, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // a value out of range gives an infinity
		return t.vm.ToValue(float), nil
	}
	return t.newTOMLDate(text)
}
