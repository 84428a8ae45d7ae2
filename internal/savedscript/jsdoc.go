package savedscript

import (
	"strings"
	"unicode"
)

// splitTags returns the text before a comment's first tag, and its tags without the @.
func splitTags(comment string) (text string, tags []string) {
	var starts []int
	for i := 0; i+1 < len(comment); i++ {
		if comment[i] != '@' || i > 0 && comment[i-1] != '\n' && comment[i-1] != ' ' {
			continue
		}
		// Within a line, @ also starts a mention or a package's name.
		name := comment[i+1 : min(i+16, len(comment))]
		name = name[:strings.IndexFunc(name+" ", func(r rune) bool { return !unicode.IsLetter(r) })]
		if i == 0 || comment[i-1] == '\n' || isKnownTag(name) {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(comment))
	for i, start := range starts[:len(starts)-1] {
		tags = append(tags, strings.Join(strings.Fields(comment[start+1:starts[i+1]]), " "))
	}
	return strings.TrimSpace(comment[:starts[0]]), tags
}

func isKnownTag(name string) bool {
	switch name {
	case "param", "typedef", "property", "prop", "default", "defaultValue", "returns", "type":
		return true
	}
	return false
}

// A tag is @name {type} target description.
type tag struct {
	name, typeText string
	field          // its name is the tag's target
}

func parseTag(text string) (t tag) {
	t.name, text, _ = strings.Cut(text, " ")
	t.typeText, text = cutBracketed(text, '{', '}')
	t.typeText, t.optional = strings.CutSuffix(t.typeText, "=")
	target, rest := cutBracketed(text, '[', ']')
	if target == "" {
		target, rest, _ = strings.Cut(text, " ")
	} else {
		t.optional = true
	}
	target, defaultText, _ := strings.Cut(target, "=")
	t.field.name = strings.TrimSpace(target)
	t.defaultJSON = parseLiteral(defaultText)
	t.description = strings.TrimPrefix(rest, "- ")
	return t
}

func cutBracketed(text string, opener, closer byte) (inside, rest string) {
	for i, depth := 0, 0; i < len(text) && text[0] == opener; i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return text[1:i], strings.TrimSpace(text[i+1:])
			}
		}
	}
	return "", text
}

func parseTags(comment string) (tags []tag) {
	_, texts := splitTags(comment)
	for _, text := range texts {
		tags = append(tags, parseTag(text))
	}
	return tags
}

func (s *typeScope) parseType(text string) schema {
	r := tokenReader{typeScope: s, tokens: tokenize(text)}
	found := r.readType()
	if r.is("") {
		return found
	}
	return schema{}
}

// declareTypedefs declares each @typedef of a comment, with the @property tags that follow it.
func (s *typeScope) declareTypedefs(comment string) {
	tags := parseTags(comment)
	for i, t := range tags {
		if t.name != "typedef" {
			continue
		}
		end := i + 1
		for end < len(tags) && (tags[end].name == "property" || tags[end].name == "prop") {
			end++
		}
		s.declared[t.field.name] = []func() schema{func() schema { return s.buildTagSchema(t, tags[i+1:end], "") }}
	}
}

// parseFirstParamTag returns the type that comment declares for a function's first parameter, if any.
func (s *typeScope) parseFirstParamTag(comment string) (found schema) {
	var parameters []tag
	for _, t := range parseTags(comment) {
		if t.name == "param" {
			parameters = append(parameters, t)
		}
	}
	if len(parameters) == 0 {
		return found
	}
	if owner, _, isField := strings.Cut(parameters[0].field.name, "."); isField {
		return s.buildTagSchema(tag{}, parameters, owner+".")
	}
	return s.buildTagSchema(parameters[0], parameters[1:], parameters[0].field.name+".")
}

// buildTagSchema returns the type of root, with a field for each of fieldTags whose target is prefix plus a path.
func (s *typeScope) buildTagSchema(root tag, fieldTags []tag, prefix string) schema {
	found := s.parseType(root.typeText)
	for _, fieldTag := range fieldTags[:min(len(fieldTags), maxFields)] {
		if path, belongs := strings.CutPrefix(fieldTag.field.name, prefix); belongs && path != "" && strings.Count(path, ".") < maxNestingDepth {
			f := fieldTag.field
			f.schema = s.parseType(fieldTag.typeText)
			f.optional = f.optional || fieldTag.optional
			found = withFieldAt(found, path, f)
		}
	}
	return found
}

// withFieldAt adds f at a path such as a.b or rows[].id. The parent fields must already exist.
func withFieldAt(object schema, path string, f field) schema {
	name, rest, isNested := strings.Cut(path, ".")
	if object.kind != "object" && !object.isAny() {
		return object
	}
	f.name = name
	if !isNested {
		return object.withFields(f)
	}
	name, inItems := strings.CutSuffix(name, "[]")
	i := object.fieldIndex(name)
	if i < 0 {
		return object
	}
	parent := object.fields[i]
	if !inItems {
		parent.schema = withFieldAt(parent.schema, rest, f)
	} else if parent.kind == "array" && parent.elements != nil {
		parent.elements = new(withFieldAt(*parent.elements, rest, f))
	}
	return object.withFields(parent)
}
