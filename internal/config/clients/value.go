package clients

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/config/document"
	"github.com/codemode/codemode/internal/rawjson"
)

// This file builds and formats the values of a launcher.

func newString(text string) *document.Value {
	return &document.Value{Kind: document.String, Text: text}
}

func newObject() *document.Value { return &document.Value{Kind: document.Object} }

func newArray(items ...string) *document.Value {
	array := &document.Value{Kind: document.Array}
	for _, item := range items {
		array.Children = append(array.Children, newString(item))
	}
	return array
}

func cloneValue(v *document.Value) *document.Value {
	clone := &document.Value{Kind: v.Kind, Text: v.Text, Key: v.Key}
	for _, child := range v.Children {
		clone.Children = append(clone.Children, cloneValue(child))
	}
	return clone
}

// setMember replaces or appends a member of object.
func setMember(object *document.Value, key string, value *document.Value) {
	value.Key = key
	if i := slices.IndexFunc(object.Children, func(member *document.Value) bool { return member.Key == key }); i >= 0 {
		object.Children[i] = value
	} else {
		object.Children = append(object.Children, value)
	}
}

// setDefault sets a member of object if it is absent, and returns the member.
func setDefault(object *document.Value, key string, value *document.Value) *document.Value {
	if object.Get(key) == nil {
		setMember(object, key, value)
	}
	return object.Get(key)
}

// formatValue returns v on one line. keySeparator is ": " for JSON and " = " for TOML.
func formatValue(v *document.Value, keySeparator string) string {
	var children []string
	for _, child := range v.Children {
		text := formatValue(child, keySeparator)
		if v.Kind == document.Object {
			text = quoteString(child.Key) + keySeparator + text
		}
		children = append(children, text)
	}
	switch v.Kind {
	case document.Object:
		return "{" + strings.Join(children, ", ") + "}"
	case document.Array:
		return "[" + strings.Join(children, ", ") + "]"
	case document.String:
		return quoteString(v.Text)
	case document.Null:
		return "null"
	}
	return v.Text
}

// quoteString quotes text in a syntax that is valid in both JSON and TOML.
func quoteString(text string) string { return string(rawjson.AppendQuoted(nil, text)) }
