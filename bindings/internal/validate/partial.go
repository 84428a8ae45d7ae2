package validate

import (
	"bytes"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// ForPartialInput returns a schema whose input may contain the placeholders of package rawjson.
// It reports only the violations that hold for every value of the placeholders.
func (s Schema) ForPartialInput() Schema {
	s.isPartial = true
	return s
}

func (c *checker) isPlaceholder(value []byte) bool {
	return c.isPartial && bytes.HasPrefix(value, []byte(rawjson.PlaceholderPrefix))
}

func (c *checker) containsPlaceholder(value []byte) bool {
	return c.isPartial && bytes.Contains(value, []byte(rawjson.PlaceholderPrefix))
}

// mayBeAbsent reports whether an object may lack the member with this value.
func (c *checker) mayBeAbsent(value []byte) bool {
	return c.isPartial && string(value) == rawjson.AnyValueOrAbsent
}

// isOpen reports whether an object may have members that it does not list.
func (c *checker) isOpen(object []byte) bool {
	return c.isPartial && rawjson.Get(object, rawjson.AnyMembersKey) != nil
}

// hidePlaceholders replaces the placeholders in the excerpts of a message with ellipses.
func hidePlaceholders(message string) string {
	return strings.NewReplacer(rawjson.AnyValue+":"+rawjson.AnyValueOrAbsent, "…", rawjson.AnyValueOrAbsent, "…", rawjson.AnyValue, "…").Replace(message)
}
