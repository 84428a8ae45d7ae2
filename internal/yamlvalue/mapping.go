package yamlvalue

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/codemode/codemode/internal/truncate"
)

// maxUnindexedKeys is the size up to which a mapping is searched linearly.
const maxUnindexedKeys = 16

// A mapping holds the entries of a mapping node while it is converted.
type mapping[T any] struct {
	keys       []string
	values     []T
	indexByKey map[string]int  // nil up to maxUnindexedKeys
	mergedKeys map[string]bool // the keys that came from a merge, which an explicit key overrides
}

func (m *mapping[T]) findKey(key string) int {
	if m.indexByKey == nil {
		return slices.Index(m.keys, key)
	}
	if index, exists := m.indexByKey[key]; exists {
		return index
	}
	return -1
}

func (m *mapping[T]) appendEntry(key string, value T) {
	m.keys = append(m.keys, key)
	m.values = append(m.values, value)
	if len(m.keys) <= maxUnindexedKeys {
		return
	}
	if m.indexByKey == nil {
		m.indexByKey = map[string]int{}
	}
	for index := len(m.indexByKey); index < len(m.keys); index++ {
		m.indexByKey[m.keys[index]] = index
	}
}

func (c *converter[T]) addEntries(entries *mapping[T], node *yaml.Node, depth int) error {
	for i := 0; i+1 < len(node.Content); i += 2 {
		var err error
		if node.Content[i].Tag == "!!merge" {
			err = c.mergeEntries(entries, node.Content[i+1], depth+1)
		} else {
			err = c.addEntry(entries, node.Content[i], node.Content[i+1], depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter[T]) addEntry(entries *mapping[T], keyNode, valueNode *yaml.Node, depth int) error {
	index, err := c.addKey(entries, keyNode, depth)
	if err == nil {
		entries.values[index], err = c.convertNode(valueNode, depth+1)
	}
	return err
}

// addKey adds an explicit key to entries, and returns the index for its value.
func (c *converter[T]) addKey(entries *mapping[T], node *yaml.Node, depth int) (int, error) {
	key, err := c.readKey(node, depth)
	if err != nil {
		return 0, err
	}
	index := entries.findKey(key)
	if index < 0 {
		var placeholder T
		entries.appendEntry(key, placeholder)
		return len(entries.values) - 1, nil
	}
	if !entries.mergedKeys[key] && !c.AllowRepeatedKeys {
		return 0, c.newNodeError(node, "the key %q is repeated", truncate.Text(key, 80))
	}
	delete(entries.mergedKeys, key)
	return index, nil
}

// readKey returns a key as it is written, so that 1.10 and 007 are not converted to numbers.
func (c *converter[T]) readKey(node *yaml.Node, depth int) (key string, err error) {
	if err := c.chargeNode(node, depth); err != nil {
		return "", err
	}
	switch node.Kind {
	case yaml.AliasNode:
		err = c.expandAlias(node, func(target *yaml.Node) (err error) {
			key, err = c.readKey(target, depth)
			return err
		})
		return key, err
	case yaml.ScalarNode:
		return node.Value, nil
	}
	return "", c.newNodeError(node, "a key is a mapping or a sequence, as in a template with an unquoted {{ ... }}")
}

// mergeEntries adds the entries of node, the value of a merge key, whose keys are not yet present.
func (c *converter[T]) mergeEntries(entries *mapping[T], node *yaml.Node, depth int) error {
	if err := c.chargeNode(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.expandAlias(node, func(target *yaml.Node) error { return c.mergeEntries(entries, target, depth) })
	case yaml.SequenceNode:
		for _, child := range node.Content {
			if err := c.mergeEntries(entries, child, depth+1); err != nil {
				return err
			}
		}
		return nil
	case yaml.MappingNode:
		var merged mapping[T]
		err := c.addEntries(&merged, node, depth)
		if entries.mergedKeys == nil {
			entries.mergedKeys = map[string]bool{}
		}
		for i, key := range merged.keys {
			if entries.findKey(key) < 0 {
				entries.appendEntry(key, merged.values[i])
				entries.mergedKeys[key] = true
			}
		}
		return err
	}
	return c.newNodeError(node, "the value of the merge key << must be a mapping or a sequence of mappings")
}
