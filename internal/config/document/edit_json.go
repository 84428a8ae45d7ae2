package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/codemode/codemode/internal/rawjson"
)

// A Member is a key with a value to encode as JSON.
type Member struct {
	Key   string
	Value any
}

// SetMembers is SetText for members of the object at keyPath in a JSON document. It encodes them in the document's indentation.
func (d *Document) SetMembers(keyPath []string, members ...Member) (*Document, error) {
	tree, err := ParseJSONTree(d.Path, d.Data)
	if err != nil {
		return nil, err
	}
	s := detectStyle(d.Data)
	for _, member := range members {
		text, err := s.encode(member.Value, len(keyPath)+1)
		if err != nil {
			return nil, err
		}
		if err := d.setTreeValue(&tree, s, append(slices.Clip(keyPath), member.Key), text); err != nil {
			return nil, err
		}
	}
	return d.Parse(tree.Pack())
}

// AppendItems appends items to the array at keyPath in a JSON document, and creates the array if it is absent.
func AppendItems[T any](d *Document, keyPath []string, items []T) (*Document, error) {
	if d.Find(keyPath...) == nil {
		return d.SetMembers(keyPath[:len(keyPath)-1], Member{keyPath[len(keyPath)-1], items})
	}
	tree, err := ParseJSONTree(d.Path, d.Data)
	if err != nil {
		return nil, err
	}
	array, isArray := findTreeValue(&tree, keyPath).Value.(*hujson.Array)
	if !isArray {
		return nil, fmt.Errorf("%s: %s must be a list, [...]", d.Path, strings.Join(keyPath, "."))
	}
	s := detectStyle(d.Data)
	for _, item := range items {
		text, err := s.encode(item, len(keyPath)+1)
		if err != nil {
			return nil, err
		}
		before := s.startChild(&array.AfterExtra, len(keyPath)+1)
		array.Elements = append(array.Elements, hujson.Value{BeforeExtra: before, Value: hujson.Literal(s.convertNewlines(text))})
	}
	return d.Parse(tree.Pack())
}

func (s style) encode(value any, depth int) (string, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
		jsontext.WithIndent(s.indent), jsontext.WithIndentPrefix(strings.Repeat(s.indent, depth)))
	return string(text), err
}

// startChild returns the text before a new last child, which takes over the trailing comments in afterLastChild.
func (s style) startChild(afterLastChild *hujson.Extra, depth int) hujson.Extra {
	before := string(bytes.TrimRight(*afterLastChild, " \t\r\n")) + s.newline + strings.Repeat(s.indent, depth)
	*afterLastChild = hujson.Extra(s.newline + strings.Repeat(s.indent, depth-1))
	return hujson.Extra(before)
}

func getMemberKey(member hujson.ObjectMember) string {
	return rawjson.Text(member.Name.Value.(hujson.Literal))
}

// findTreeValue is Document.Find for a syntax tree.
func findTreeValue(tree *hujson.Value, keyPath []string) *hujson.Value {
	if len(keyPath) == 0 {
		return tree
	}
	if object, isObject := tree.Value.(*hujson.Object); isObject {
		for i, member := range slices.Backward(object.Members) {
			if getMemberKey(member) == keyPath[0] {
				return findTreeValue(&object.Members[i].Value, keyPath[1:])
			}
		}
	}
	return nil
}

func (d *Document) getJSONText(keyPath []string) (string, error) {
	tree, err := ParseJSONTree(d.Path, d.Data)
	if err != nil {
		return "", err
	}
	return string(hujson.Value{Value: findTreeValue(&tree, keyPath).Value}.Pack()), nil
}

func (d *Document) setJSONText(keyPath []string, text string) (*Document, error) {
	tree, err := ParseJSONTree(d.Path, d.Data)
	if err != nil {
		return nil, err
	}
	if err := d.setTreeValue(&tree, detectStyle(d.Data), keyPath, text); err != nil {
		return nil, err
	}
	return d.Parse(tree.Pack())
}

func (d *Document) setTreeValue(value *hujson.Value, s style, keyPath []string, text string) error {
	for i, key := range keyPath {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject && d.Find(keyPath[:i]...) != nil {
			return fmt.Errorf("%s: %s must be an object, {...}", d.Path, strings.Join(keyPath[:i], "."))
		} else if !isObject {
			object = new(hujson.Object)
			value.Value = object
		}
		if findTreeValue(value, []string{key}) == nil {
			before := s.startChild(&object.AfterExtra, i+1)
			object.Members = append(object.Members, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: before, Value: hujson.Literal(rawjson.AppendQuoted(nil, key))},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" ")},
			})
		}
		value = findTreeValue(value, []string{key})
	}
	value.Value = hujson.Literal(s.convertNewlines(text))
	return nil
}

func (d *Document) removeJSONMember(keyPath []string) (*Document, error) {
	tree, err := ParseJSONTree(d.Path, d.Data)
	if err != nil {
		return nil, err
	}
	last := len(keyPath) - 1
	object := findTreeValue(&tree, keyPath[:last]).Value.(*hujson.Object)
	hasTrailingComma := object.Members[len(object.Members)-1].Value.AfterExtra != nil
	var kept []hujson.ObjectMember
	var comments []byte // around the removed members
	for _, member := range object.Members {
		if getMemberKey(member) == keyPath[last] {
			comments = joinExtra(joinExtra(comments, member.Name.BeforeExtra), member.Value.AfterExtra)
			continue
		}
		member.Name.BeforeExtra = joinExtra(comments, member.Name.BeforeExtra)
		comments = nil
		kept = append(kept, member)
	}
	object.Members = kept
	object.AfterExtra = joinExtra(comments, object.AfterExtra)
	if len(kept) > 0 && !hasTrailingComma { // hujson writes a trailing comma if the last AfterExtra is not nil
		after := &kept[len(kept)-1].Value.AfterExtra
		object.AfterExtra = joinExtra(*after, object.AfterExtra)
		*after = nil
	}
	return d.Parse(tree.Pack())
}

// joinExtra concatenates two runs of whitespace and comments, without leaving an empty line between them.
func joinExtra(first, second []byte) hujson.Extra {
	comments := bytes.TrimRight(first, " \t\r\n")
	rest := bytes.TrimLeft(second, " \t\r")
	if len(comments) == 0 || bytes.HasPrefix(rest, []byte("\n")) {
		return slices.Concat(comments, second)
	}
	return slices.Concat(first, rest)
}
