package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// ParseTOML parses data as TOML. Errors start with path.
func ParseTOML(path string, data []byte) (*Document, error) {
	var table map[string]any
	if err := toml.Unmarshal(data, &table); err != nil {
		// Double-quoted text in the message comes from the file and may be a secret.
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), `"`)
		if decodeError := (*toml.DecodeError)(nil); errors.As(err, &decodeError) {
			line, column := decodeError.Position()
			path = fmt.Sprintf("%s:%d:%d", path, line, column)
		}
		return nil, fmt.Errorf("%s: %s", path, strings.TrimRight(reason, ": "))
	}
	root := new(Value)
	root.fillFromTOML(table, "", findKeyOffsets(data))
	return &Document{Path: path, Data: data, Root: root, IsTOML: true}, nil
}

// findKeyOffsets maps each key path to the byte offset of its first occurrence, which toml.Unmarshal discards.
func findKeyOffsets(data []byte) map[string]int {
	offsets := map[string]int{}
	var parser unstable.Parser
	parser.Reset(data)
	for table := ""; parser.NextExpression(); {
		expression := parser.Expression()
		path := ""
		if expression.Kind == unstable.KeyValue {
			path = table
		}
		for keys := expression.Key(); keys.Next(); {
			path += "\x00" + string(keys.Node().Data)
			if offsets[path] == 0 {
				offsets[path] = int(keys.Node().Raw.Offset)
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return offsets
}

func (v *Value) fillFromTOML(content any, path string, offsets map[string]int) {
	add := func(key string, content any) {
		path := path + "\x00" + key
		child := &Value{Key: key, Parent: v, offset: cmp.Or(offsets[path], v.offset)}
		child.fillFromTOML(content, path, offsets)
		v.Children = append(v.Children, child)
	}
	switch content := content.(type) {
	case map[string]any:
		v.Kind = Object
		for key, member := range content {
			add(key, member)
		}
		slices.SortFunc(v.Children, func(a, b *Value) int { return cmp.Or(a.offset-b.offset, cmp.Compare(a.Key, b.Key)) })
	case []any:
		v.Kind = Array
		for _, item := range content {
			add("", item)
		}
	case bool:
		v.Kind, v.Text = Boolean, fmt.Sprint(content)
	case int64, float64:
		v.Kind, v.Text = Number, fmt.Sprint(content)
	default:
		v.Kind, v.Text = String, fmt.Sprint(content)
	}
}
