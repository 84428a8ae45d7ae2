package document

import (
	"bytes"
	"slices"
	"strings"
)

// The edit methods return a new Document, and preserve the comments and whitespace outside the edited member.
// A key path lists object keys from the root.

// Parse parses data in the syntax of d.
func (d *Document) Parse(data []byte) (*Document, error) {
	if d.IsTOML {
		return ParseTOML(d.Path, data)
	}
	return ParseJSON(d.Path, data)
}

// Find returns the value at keyPath, or nil.
func (d *Document) Find(keyPath ...string) *Value {
	v := d.Root
	for _, key := range keyPath {
		v = v.Get(key)
	}
	return v
}

// ListKeys returns the key path of v, whose ancestors must be objects.
func (v *Value) ListKeys() []string {
	if v.Parent == nil {
		return nil
	}
	return append(v.Parent.ListKeys(), v.Key)
}

// GetText returns the source text of the member at keyPath, which must exist, in the form that SetText accepts.
func (d *Document) GetText(keyPath []string) (string, error) {
	if d.IsTOML {
		return d.getTOMLText(keyPath)
	}
	return d.getJSONText(keyPath)
}

// SetText replaces the member at keyPath, or appends it to its parent, which it creates if absent.
// In JSON, text is the value. In TOML, it is the table with its header.
func (d *Document) SetText(keyPath []string, text string) (*Document, error) {
	if d.IsTOML {
		return d.setTOMLText(keyPath, text)
	}
	return d.setJSONText(keyPath, text)
}

// Remove removes the member at keyPath, if it exists.
func (d *Document) Remove(keyPath []string) (*Document, error) {
	switch {
	case d.Find(keyPath...) == nil:
		return d, nil
	case d.IsTOML:
		return d.removeTOMLMember(keyPath)
	}
	return d.removeJSONMember(keyPath)
}

// Equal reports whether v and other have the same content, whatever the order of their members.
func (v *Value) Equal(other *Value) bool {
	if v == nil || other == nil {
		return v == other
	}
	if v.Kind != other.Kind || v.Text != other.Text || len(v.Children) != len(other.Children) {
		return false
	}
	if v.Kind == Array {
		return slices.EqualFunc(v.Children, other.Children, (*Value).Equal)
	}
	return !slices.ContainsFunc(v.Children, func(child *Value) bool { return !v.Get(child.Key).Equal(other.Get(child.Key)) })
}

// style is the line ending and indentation of a file.
type style struct{ newline, indent string }

func detectStyle(data []byte) style {
	s := style{"\n", "  "}
	if bytes.Contains(data, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	for line := range bytes.Lines(data) {
		if text := bytes.TrimLeft(line, " \t"); len(text) < len(line) && bytes.HasPrefix(text, []byte(`"`)) {
			s.indent = string(line[:len(line)-len(text)])
			break
		}
	}
	return s
}

func (s style) convertNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", s.newline)
}
