// Package document parses JSON and TOML configuration files into one tree with source positions, and reads typed
// values from it.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/tailscale/hujson"

	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/limits"
)

const (
	maxFileSize = 64 * limits.MiB // Claude Code keeps its history in its file
	maxNesting  = 1000
)

// A Kind is the type of a Value.
type Kind uint8

// The kinds of a Value.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

// Value is a node of a Document. A nil *Value represents an absent node.
type Value struct {
	Kind     Kind
	Text     string   // content of a String, Number or Boolean
	Children []*Value // elements of an Array, or members of an Object
	Key      string   // key in Parent, if Parent is an Object
	Parent   *Value
	offset   int // byte offset in Document.Data
}

// Is reports whether v is present and has kind k.
func (v *Value) Is(k Kind) bool { return v != nil && v.Kind == k }

// Get returns the last member of v with the key, or nil if that member is absent or null.
func (v *Value) Get(key string) (found *Value) {
	if v.Is(Object) {
		for _, child := range v.Children {
			if child.Key == key {
				found = child
			}
		}
	}
	if found.Is(Null) {
		return nil
	}
	return found
}

// FormatKeyPath returns the key path of v, such as mcpServers.files.args.
func (v *Value) FormatKeyPath() string {
	switch {
	case v.Parent == nil:
		return "the file"
	case v.Parent.Kind == Array:
		return "an item of " + v.Parent.FormatKeyPath()
	case v.Parent.Parent == nil:
		return v.Key
	case v.Parent.Parent.Kind == Array:
		return v.Key + " in " + v.Parent.Parent.FormatKeyPath()
	}
	return v.Parent.FormatKeyPath() + "." + v.Key
}

// ReadFile returns the content of path as UTF-8, without a byte-order mark.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, wrapReadError(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxFileSize)+1))
	if err == nil && len(data) > int(maxFileSize) {
		err = fmt.Errorf("the file is larger than %v", maxFileSize)
	}
	if err != nil {
		return nil, wrapReadError(path, err)
	}
	data, err = textfile.Decode(data)
	return data, addErrorPosition(path, err)
}

// addErrorPosition prefixes a syntax error with PATH:LINE:COLUMN.
func addErrorPosition(path string, err error) error {
	syntaxError, ok := errors.AsType[*textfile.SyntaxError](err)
	if !ok {
		return err
	} else if syntaxError.Column == 0 {
		return fmt.Errorf("%s:%d: %s", path, syntaxError.Line, syntaxError.Reason)
	}
	return fmt.Errorf("%s:%d:%d: %s", path, syntaxError.Line, syntaxError.Column, syntaxError.Reason)
}

func wrapReadError(path string, err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// ParseJSONTree returns the syntax tree of data, which preserves comments and whitespace.
func ParseJSONTree(path string, data []byte) (hujson.Value, error) {
	tree, err := textfile.ParseJSON(data, maxNesting)
	return tree, addErrorPosition(path, err)
}

func convertJSON(tree hujson.Value, parent *Value) *Value {
	v := &Value{Parent: parent, offset: tree.StartOffset}
	switch content := tree.Value.(type) {
	case *hujson.Object:
		v.Kind = Object
		for _, member := range content.Members {
			child := convertJSON(member.Value, v)
			child.Key = rawjson.Text(member.Name.Value.(hujson.Literal))
			child.offset = member.Name.StartOffset
			v.Children = append(v.Children, child)
		}
	case *hujson.Array:
		v.Kind = Array
		for _, item := range content.Elements {
			v.Children = append(v.Children, convertJSON(item, v))
		}
	case hujson.Literal:
		switch content.Kind() {
		case '"':
			v.Kind, v.Text = String, rawjson.Text(content)
		case 't', 'f':
			v.Kind = Boolean
			v.Text = string(content)
		case '0':
			v.Kind = Number
			v.Text = string(content)
		}
	}
	return v
}

// Document is a parsed file. Its Read methods accept a nil Value, and record a type mismatch in Err, so a caller
// checks Err once at the end. Messages never include a value, because it may be a secret.
type Document struct {
	Path     string
	Data     []byte
	Root     *Value
	IsTOML   bool
	Err      error // the first error passed to Errorf
	Warnings []string
}

// ParseJSON parses data as a JSON object, with comments and trailing commas. Errors start with path.
func ParseJSON(path string, data []byte) (*Document, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf(`%s: the file is empty. The minimal configuration is {"mcpServers": {}}`, path)
	}
	tree, err := ParseJSONTree(path, data)
	if err != nil {
		return nil, err
	}
	d := &Document{Path: path, Data: data, Root: convertJSON(tree, nil)}
	d.ExpectKind(d.Root, Object, `an object, such as {"mcpServers": {}}`)
	return d, d.Err
}

// FormatPosition returns the position of v as PATH:LINE.
func (d *Document) FormatPosition(v *Value) string {
	return d.Path + ":" + strconv.Itoa(textfile.LineAt(d.Data, v.offset))
}

// Errorf sets Err to a message prefixed with the position and key path of v, unless Err is already set.
func (d *Document) Errorf(v *Value, format string, args ...any) {
	if d.Err == nil {
		d.Err = fmt.Errorf("%s: %s %s", d.FormatPosition(v), v.FormatKeyPath(), fmt.Sprintf(format, args...))
	}
}

// Warnf appends a warning prefixed with the position and key path of v.
func (d *Document) Warnf(v *Value, format string, args ...any) {
	const maxWarnings = 50
	if len(d.Warnings) < maxWarnings {
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s: %s %s", d.FormatPosition(v), v.FormatKeyPath(), fmt.Sprintf(format, args...)))
	}
}

// ExpectKind reports whether v is present and has kind k. It records an error if v has another kind.
func (d *Document) ExpectKind(v *Value, k Kind, description string) bool {
	if v != nil && v.Kind != k {
		d.Errorf(v, "must be %s", description)
	}
	return v.Is(k)
}

// ReadMembers returns the non-null members of an object. The last of duplicate keys wins, as in the clients.
func (d *Document) ReadMembers(v *Value) (members []*Value) {
	if !d.ExpectKind(v, Object, "an object, {...}") {
		return nil
	}
	last := make(map[string]*Value, len(v.Children))
	for _, child := range v.Children {
		last[child.Key] = child
	}
	for _, child := range v.Children {
		if last[child.Key] != child {
			d.Warnf(child, "is ignored: a later duplicate of the key overrides it")
		} else if child.Kind != Null {
			members = append(members, child)
		}
	}
	return members
}

// ReadItems returns the elements of an array.
func (d *Document) ReadItems(v *Value) []*Value {
	if !d.ExpectKind(v, Array, "a list, [...]") {
		return nil
	}
	return v.Children
}

// ReadString returns the content of a string.
func (d *Document) ReadString(v *Value) string {
	if !d.ExpectKind(v, String, "a string") {
		return ""
	}
	return v.Text
}

// ReadScalar returns a string, number or boolean as text, for values that users often leave unquoted.
func (d *Document) ReadScalar(v *Value) string {
	if v.Is(Number) || v.Is(Boolean) {
		return v.Text
	}
	return d.ReadString(v)
}

// ReadScalars applies ReadScalar to each element of an array.
func (d *Document) ReadScalars(v *Value) (scalars []string) {
	for _, item := range d.ReadItems(v) {
		scalars = append(scalars, d.ReadScalar(item))
	}
	return scalars
}

// ReadBool returns the value of a boolean.
func (d *Document) ReadBool(v *Value) bool {
	return d.ExpectKind(v, Boolean, "true or false") && v.Text == "true"
}

// ReadPositiveInt returns an integer from 1 to maximum. v must not be nil.
func (d *Document) ReadPositiveInt(v *Value, maximum int) int {
	n, err := strconv.ParseFloat(v.Text, 64)
	if v.Kind != Number || err != nil || n < 1 || n > float64(maximum) || n != math.Trunc(n) {
		d.Errorf(v, "must be an integer from 1 to %d", maximum)
		return 0
	}
	return int(n)
}

// ReadMilliseconds converts a positive number in unit to milliseconds, clamped to 100 years. v must not be nil.
func (d *Document) ReadMilliseconds(v *Value, unit time.Duration) int64 {
	const century = 100 * 365 * 24 * time.Hour
	n, err := strconv.ParseFloat(v.Text, 64)
	if v.Kind != Number || err != nil || n <= 0 || math.IsNaN(n) {
		d.Errorf(v, "must be a number of %s, greater than 0", map[time.Duration]string{time.Millisecond: "milliseconds", time.Second: "seconds"}[unit])
		return 0
	}
	return int64(math.Ceil(min(n*float64(unit.Milliseconds()), float64(century.Milliseconds()))))
}
