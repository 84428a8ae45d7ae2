package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/codemode/codemode/internal/rawjson"
)

// A statement is a table header, a key-value pair or a comment, with the empty lines that follow it.
type statement struct {
	table   []string // key path of the header, or of the enclosing table
	keyPath []string // nil for a comment
	text    []byte
}

// splitStatements splits valid TOML. The texts concatenate to data.
func splitStatements(data []byte) []statement {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(data)
	statements := []statement{{}}
	var table []string
	start := 0
	for parser.NextExpression() {
		expression := parser.Expression()
		offset := expression.Raw.Offset
		var keyPath []string
		if expression.Kind != unstable.Comment {
			for keys := expression.Key(); keys.Next(); {
				keyPath = append(keyPath, string(keys.Node().Data))
				offset = keys.Node().Raw.Offset
			}
			if expression.Kind == unstable.KeyValue {
				keyPath = slices.Concat(table, keyPath)
			} else {
				table = keyPath
			}
		}
		end := bytes.LastIndexByte(data[:offset], '\n') + 1
		statements[len(statements)-1].text = data[start:end]
		statements = append(statements, statement{table: table, keyPath: keyPath})
		start = end
	}
	statements[len(statements)-1].text = data[start:]
	return statements
}

func hasKeyPrefix(keyPath, prefix []string) bool {
	return len(keyPath) >= len(prefix) && slices.Equal(keyPath[:len(prefix)], prefix)
}

// FormatTOMLKey returns key, in quotes if TOML requires them.
func FormatTOMLKey(key string) string {
	if regexp.MustCompile(`^[\w-]+$`).MatchString(key) {
		return key
	}
	return string(rawjson.AppendQuoted(nil, key))
}

// FormatTOMLHeader returns the header of the table at keyPath.
func FormatTOMLHeader(keyPath []string) string {
	var keys []string
	for _, key := range keyPath {
		keys = append(keys, FormatTOMLKey(key))
	}
	return "[" + strings.Join(keys, ".") + "]"
}

func (d *Document) getTOMLText(keyPath []string) (string, error) {
	var text []byte
	for _, s := range splitStatements(d.Data) {
		if !hasKeyPrefix(s.keyPath, keyPath) {
			continue
		}
		if !hasKeyPrefix(s.table, keyPath) {
			return d.encodeTOMLTable(keyPath)
		}
		text = append(text, s.text...)
	}
	if text == nil {
		return d.encodeTOMLTable(keyPath)
	}
	return string(text), nil
}

// encodeTOMLTable returns a table with a header, for one that the file defines inline or with dotted keys.
func (d *Document) encodeTOMLTable(keyPath []string) (string, error) {
	var table map[string]any
	if err := toml.Unmarshal(d.Data, &table); err != nil {
		return "", err
	}
	for _, key := range keyPath {
		table, _ = table[key].(map[string]any)
	}
	text := bytes.NewBufferString(FormatTOMLHeader(keyPath) + "\n")
	err := toml.NewEncoder(text).SetTablesInline(true).Encode(table)
	return text.String(), err
}

func (d *Document) setTOMLText(keyPath []string, text string) (*Document, error) {
	rest, err := d.Remove(keyPath)
	if err != nil {
		return nil, err
	}
	s := detectStyle(d.Data)
	before := string(bytes.TrimRight(rest.Data, " \t\r\n"))
	if before != "" {
		before += s.newline + s.newline
	}
	return d.Parse([]byte(before + s.convertNewlines(strings.TrimSpace(text)+"\n")))
}

func (d *Document) removeTOMLMember(keyPath []string) (*Document, error) {
	var data []byte
	for _, s := range splitStatements(d.Data) {
		if !hasKeyPrefix(s.keyPath, keyPath) {
			data = append(data, s.text...)
		}
	}
	edited, err := d.Parse(data)
	if err == nil && edited.Find(keyPath...) != nil {
		return nil, fmt.Errorf("%s: %s is in an inline table. Write it as %s", d.Path, strings.Join(keyPath, "."), FormatTOMLHeader(keyPath))
	}
	return edited, err
}
