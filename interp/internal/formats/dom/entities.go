package dom

import (
	"encoding/xml"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// maxEntityBytes limits the total text that references to declared entities produce in one document.
const maxEntityBytes = 8 << 20

var entityDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:("[^"]*"|'[^']*')|SYSTEM|PUBLIC)`)
})

// An entityExpander expands the entities that a document type declares.
type entityExpander struct {
	literals  map[string]string // with their quotes; empty for an external entity
	expanded  map[string]string
	remaining int // of maxEntityBytes
}

// declareEntities gives the decoder the entities of doctype that the rest of the document refers to.
// It charges each reference in advance, because the decoder has no limit.
func (p *xmlParser) declareEntities(doctype string) error {
	e := entityExpander{literals: map[string]string{}, expanded: maps.Clone(xml.HTMLEntity), remaining: maxEntityBytes}
	for _, match := range entityDeclaration().FindAllStringSubmatch(doctype, -1) {
		if _, isDeclared := e.literals[match[1]]; !isDeclared {
			e.literals[match[1]] = match[2]
			delete(e.expanded, match[1])
		}
	}
	bodyStart := int(p.decoder.InputOffset())
	for offset, name := range findReferences(p.text[bodyStart:]) {
		if _, isDeclared := e.literals[name]; !isDeclared {
			continue
		}
		if _, err := e.expandEntity(name, 0); err != nil {
			p.tokenStart = bodyStart + offset
			return err
		}
	}
	p.decoder.Entity = e.expanded
	return nil
}

// findReferences yields the offset and the name of each reference &name; in text, outside comments and CDATA sections.
func findReferences(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for offset := 0; offset < len(text); offset++ {
			rest := text[offset:]
			switch {
			case strings.HasPrefix(rest, "<!--"):
				offset += findEnd(rest, "-->")
			case strings.HasPrefix(rest, "<![CDATA["):
				offset += findEnd(rest, "]]>")
			case strings.HasPrefix(rest, "<?"):
				offset += findEnd(rest, "?>")
			case rest[0] == '&':
				end := 1 + strings.IndexAny(rest[1:], ";&< \n")
				if rest[end] != ';' {
					continue
				}
				proceed := yield(offset, rest[1:end])
				if !proceed {
					return
				}
			}
		}
	}
}

func findEnd(text, terminator string) int {
	before, _, _ := strings.Cut(text, terminator)
	return len(before)
}

// expandEntity returns the text of the declared entity name, and charges its length.
func (e *entityExpander) expandEntity(name string, depth int) (string, error) {
	text, isExpanded := e.expanded[name]
	if !isExpanded {
		var err error
		text, err = e.expandLiteral(name, depth)
		if err != nil {
			return "", err
		}
		e.expanded[name] = text
	}
	e.remaining -= len(text)
	if e.remaining < 0 {
		return "", fmt.Errorf("entities expand to more than the limit of %d MiB", maxEntityBytes>>20)
	}
	return text, nil
}

func (e *entityExpander) expandLiteral(name string, depth int) (string, error) {
	literal := e.literals[name]
	switch {
	case literal == "":
		return "", fmt.Errorf("&%s; is an external entity, which is never loaded", name)
	case strings.Contains(literal, "<"):
		return "", fmt.Errorf("the entity &%s; contains markup, which is not supported", name)
	case depth == maxDepth:
		return "", fmt.Errorf("the entity &%s; refers to itself, or is nested more than %d levels deep", name, maxDepth)
	}
	literal = literal[1 : len(literal)-1]
	var text strings.Builder
	copied := 0
	for offset, reference := range findReferences(literal) {
		if _, isDeclared := e.literals[reference]; !isDeclared {
			continue
		}
		replacement, err := e.expandEntity(reference, depth+1)
		if err != nil {
			return "", err
		}
		text.WriteString(html.UnescapeString(literal[copied:offset]))
		text.WriteString(replacement)
		copied = offset + len("&;") + len(reference)
	}
	text.WriteString(html.UnescapeString(literal[copied:]))
	return text.String(), nil
}
