// Package yamlvalue reads YAML 1.2 with merge keys into values of the caller's choice. Key order and large integers are kept.
//
// yamlvalue.go and mapping.go convert the parser's nodes, scalars.go has the core schema, chunks.go divides a
// large document, and json.go builds JSON.
package yamlvalue

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode/codemode/internal/truncate"
)

// MaxDepth limits the nesting of values.
const MaxDepth = 1000

// Each alias is expanded to a copy. The copies of one text may cost baseAliasBudget plus aliasBudgetPerByte for each of its bytes.
// A node costs aliasNodeCost plus the length of its text.
const (
	baseAliasBudget    = 16 << 20
	aliasBudgetPerByte = 4
	aliasNodeCost      = 16
)

// A value with an application-specific tag, such as !Ref, becomes an object with these keys.
const (
	TagKey      = "$tag"
	TagValueKey = "$value"
)

// A Builder creates values of type T. It takes ownership of the slices that it is given.
type Builder[T any] interface {
	NewNull() T
	NewBool(value bool) T
	NewInteger(digits string, base int) (T, error) // digits may have a sign
	NewFloat(value float64) T
	NewString(text string) T
	NewArray(elements []T) T
	NewObject(keys []string, values []T) T
}

// A Document is one document of a text.
type Document[T any] struct {
	Value T
	Line  int
}

// An Error is a defect at a line of a text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A Reader converts texts with its Builder.
type Reader[T any] struct {
	Builder           Builder[T]
	AllowRepeatedKeys bool // the last value of a repeated key counts
	ChunkBytes        int  // the size from which a run of entries is parsed as a chunk; zero selects 256 KiB
}

// ReadDocuments returns the documents of text that have content.
func (r Reader[T]) ReadDocuments(text string) (documents []Document[T], _ error) {
	text = downgradeVersionDirectives(text)
	r.ChunkBytes = cmp.Or(r.ChunkBytes, defaultChunkBytes)
	if len(text) > r.ChunkBytes {
		value, err := r.newConverter(text).readInChunks(text)
		if err == nil {
			return []Document[T]{{value, 1}}, nil
		}
		if !errors.Is(err, errNotDivisible) {
			return nil, err
		}
	}
	c := r.newConverter(text)
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, c.convertLoadError(text, err)
		}
		root := document.Content[0]
		if isEmptyNode(root) {
			continue
		}
		value, err := c.convertNode(root, 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, Document[T]{value, document.Line})
	}
}

func (r Reader[T]) newConverter(text string) *converter[T] {
	return &converter[T]{Reader: r, expanding: map[*yaml.Node]bool{}, aliasBudget: baseAliasBudget + aliasBudgetPerByte*len(text)}
}

func isEmptyNode(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0 && node.Anchor == ""
}

// downgradeVersionDirectives replaces "%YAML 1.2", which the library rejects. The version does not affect how scalars are resolved here.
func downgradeVersionDirectives(text string) string {
	if rest, found := strings.CutPrefix(text, "%YAML 1.2"); found {
		text = "%YAML 1.1" + rest
	}
	return strings.ReplaceAll(text, "\n%YAML 1.2", "\n%YAML 1.1")
}

// convertLoadError converts the error from parsing text, which starts after c.lineOffset lines.
func (c *converter[T]) convertLoadError(text string, err error) error {
	var failure *yaml.LoadError
	if !errors.As(err, &failure) {
		return err
	}
	line := failure.Mark.Line
	if line == 0 { // the reader reports only a byte offset
		line = 1 + strings.Count(text[:min(failure.Mark.Index, len(text))], "\n")
	}
	message := truncate.Text(failure.Message, 200)
	if failure.ContextMsg != "" && failure.ContextMark.Line > 0 && failure.ContextMark.Line != line {
		message += fmt.Sprintf(" (%s that starts at line %d)", failure.ContextMsg, c.lineOffset+failure.ContextMark.Line)
	}
	return &Error{c.lineOffset + line, message}
}

// A converter converts the library's nodes to values.
type converter[T any] struct {
	Reader[T]
	expanding   map[*yaml.Node]bool // the targets of the aliases that are being expanded
	outerAlias  *yaml.Node          // the outermost of those aliases, or nil
	aliasBudget int
	lineOffset  int // the number of lines before the chunk that is being converted
}

func (c *converter[T]) newNodeError(node *yaml.Node, format string, arguments ...any) error {
	return &Error{c.lineOffset + node.Line, fmt.Sprintf(format, arguments...)}
}

func (c *converter[T]) convertNode(node *yaml.Node, depth int) (value T, err error) {
	if err := c.chargeNode(node, depth); err != nil {
		return value, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		err = c.expandAlias(node, func(target *yaml.Node) (err error) {
			value, err = c.convertNode(target, depth)
			return err
		})
		return value, err
	case yaml.MappingNode:
		entries := mapping[T]{keys: make([]string, 0, len(node.Content)/2), values: make([]T, 0, len(node.Content)/2)}
		if err := c.addEntries(&entries, node, depth); err != nil {
			return value, err
		}
		value = c.Builder.NewObject(entries.keys, entries.values)
	case yaml.SequenceNode:
		elements, err := c.appendElements(make([]T, 0, len(node.Content)), node, depth)
		if err != nil {
			return value, err
		}
		value = c.Builder.NewArray(elements)
	default:
		value, err = c.convertScalar(node)
	}
	if err != nil || node.Style&yaml.TaggedStyle == 0 || isStandardTag(node.Tag) {
		return value, err
	}
	return c.Builder.NewObject([]string{TagKey, TagValueKey}, []T{c.Builder.NewString(node.Tag), value}), nil
}

func (c *converter[T]) appendElements(elements []T, sequence *yaml.Node, depth int) ([]T, error) {
	for _, child := range sequence.Content {
		element, err := c.convertNode(child, depth+1)
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	return elements, nil
}

// chargeNode enforces MaxDepth and, inside an alias, the alias budget.
func (c *converter[T]) chargeNode(node *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return c.newNodeError(node, "values are nested more than %d levels deep", MaxDepth)
	}
	if c.outerAlias == nil {
		return nil
	}
	c.aliasBudget -= aliasNodeCost + len(node.Value)
	if node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode {
		c.aliasBudget -= 8 * aliasNodeCost
	}
	if c.aliasBudget < 0 {
		return c.newNodeError(c.outerAlias, "aliases expand to more than the limit of %d MiB plus %d times the size of the text", baseAliasBudget>>20, aliasBudgetPerByte)
	}
	return nil
}

// expandAlias calls visit with the node that alias refers to.
func (c *converter[T]) expandAlias(alias *yaml.Node, visit func(target *yaml.Node) error) error {
	if c.expanding[alias.Alias] {
		return c.newNodeError(alias, "the alias *%s refers to a value that contains it", truncate.Text(alias.Value, 80))
	}
	c.expanding[alias.Alias] = true
	previous := c.outerAlias
	if previous == nil {
		c.outerAlias = alias
	}
	err := visit(alias.Alias)
	c.outerAlias = previous
	delete(c.expanding, alias.Alias)
	return err
}
