package catalog

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

// errorSignatureLimit is the maximum length of a signature in an error message.
const errorSignatureLimit = 1_200

// An ResultTypeFunc returns the TypeScript type inferred from a tool's past results, or "" if there is none. It may be nil.
type ResultTypeFunc func(*Entry) string

// A Signature holds a tool's input and output types, which can be rendered within any length limit.
// It is safe for concurrent use.
type Signature struct {
	entry  *Entry
	input  *typescript.Type // nil if the tool has no input
	output *typescript.Type
}

// ReadSignature converts the tool's schemas, in bounded time.
func (e *Entry) ReadSignature() *Signature {
	s := &Signature{entry: e, input: convertSchema(e.InputSchema, "#", "Input")}
	if root := s.input.Resolved(); root.Is("unknown") {
		s.input = &typescript.Type{Kind: typescript.Object, Rest: root}
	} else if root.Kind == typescript.Object && root.Fields == nil && declaresNoInput(e.InputSchema) {
		s.input = nil
	}
	pointer := "#"
	if e.WrapsResult {
		pointer = "#/properties/result"
	}
	s.output = convertSchema(e.OutputSchema, pointer, "Output")
	return s
}

// declaresNoInput reports whether schema, which has no fields, is a conventional declaration of a tool without input.
func declaresNoInput(schema []byte) bool {
	additional := rawjson.Get(schema, "additionalProperties")
	return rawjson.Get(schema, "patternProperties") == nil &&
		(string(additional) == "false" || additional == nil && rawjson.Get(schema, "properties") != nil)
}

// Signature returns the tool's signature, shortened for use in an error message.
func (e *Entry) Signature(observed ResultTypeFunc) string {
	s := e.ReadSignature()
	return s.Format(errorSignatureLimit, s.ObservedResultType(observed))
}

// ObservedResultType returns the observed result type if the output schema is absent or unspecific, and otherwise "".
func (s *Signature) ObservedResultType(observed ResultTypeFunc) string {
	if observed == nil || !isUnspecificType(s.output, 4) {
		return ""
	}
	return observed(s.entry)
}

// isUnspecificType reports whether t is unknown, or only wraps unknown within depth levels.
func isUnspecificType(t *typescript.Type, depth int) bool {
	t = t.Resolved()
	switch {
	case t.Kind == typescript.Atom || depth == 0:
		return t.Is("unknown")
	case len(t.Fields) == 1:
		return isUnspecificType(t.Fields[0].Type, depth-1)
	case t.Fields == nil && t.Rest != nil:
		return isUnspecificType(t.Rest, depth-1)
	}
	return len(t.Members) <= 8 && slices.ContainsFunc(t.Members, func(m *typescript.Type) bool { return isUnspecificType(m, depth-1) })
}

// Format returns the signature, followed by the declarations of its named types, in the most detail that fits in limit:
//
//	tools.fx.paint(input: {colour: "red" | "green", coats?: number}): Promise<unknown>
//
// observed replaces the declared result type, unless it is empty or longer than limit.
// Neither observed nor the path counts against limit, so they do not shorten the input type.
func (s *Signature) Format(limit int, observed string) string {
	return s.FormatWithout(limit, observed, nil)
}

// FormatWithout is like Format, but leaves out each description of a field for which isRedundant, if not nil, returns true.
func (s *Signature) FormatWithout(limit int, observed string, isRedundant func(field, doc string) bool) string {
	if typescript.Length(observed) > limit {
		observed = ""
	}
	if s.entry.Endpoint != "" {
		return s.formatREST(limit, observed, isRedundant)
	}
	limit += typescript.Length(observed)
	var selected typescript.Style
	write := func(p *typescript.Printer) {
		selected = p.Style
		s.writeParameter(p)
		p.WriteText(": Promise<")
		// A model needs the input type more than the result type, so the result loses its comments first.
		style := p.Style
		if style.MaxDocLength < typescript.Styles[0].MaxDocLength {
			p.MaxDocLength = 0
			p.IncludeNotes = false
		}
		s.writeResult(p, observed, "unknown")
		p.Style = style
		p.WriteText(">")
		p.WriteDeclarations("; ", "")
	}
	text, ok := typescript.PrintWithinLimit(typescript.Styles[:], limit, write)
	if !ok {
		return s.entry.Path + "(input: object): Promise<unknown>"
	}
	if isRedundant != nil && selected.MaxDocLength > 0 { // in the same style, so that other detail does not take the freed space
		text, _ = typescript.PrintWithinLimit([]typescript.Style{selected}, limit, func(p *typescript.Printer) {
			p.IsRedundant = isRedundant
			write(p)
		})
	}
	return s.entry.Path + text
}

func (s *Signature) writeParameter(p *typescript.Printer) {
	switch {
	case s.input == nil:
		p.WriteText("(")
	case s.isInputOptional():
		p.WriteText("(input?: ")
		p.WriteType(s.input)
	default:
		p.WriteText("(input: ")
		p.WriteType(s.input)
	}
	p.WriteText(")")
}

func (s *Signature) writeResult(p *typescript.Printer, observed, fallback string) {
	switch {
	case observed != "":
		p.WriteText("/* observed */ ", observed)
	case s.output.Resolved().Is("unknown"):
		p.WriteText(fallback)
	default:
		p.WriteType(s.output)
	}
}

func (s *Signature) isInputOptional() bool {
	if s.input == nil {
		return true
	}
	root := s.input.Resolved()
	return root.Kind == typescript.Object && !slices.ContainsFunc(root.Fields, func(f typescript.Field) bool { return !f.Optional })
}

// Summary returns the first sentence of the tool's description, or else of its title, as one line no longer than limit.
func (e *Entry) Summary(limit int) string {
	text := strings.TrimLeft(e.Description, " \t\r\n#")
	if text == "" {
		text = e.Title
	}
	const minParagraphLength = 20 // a shorter paragraph is a heading or a tag
	if end := strings.Index(text[min(minParagraphLength, len(text)):], "\n\n"); end >= 0 {
		text = text[:minParagraphLength+end]
	}
	text = typescript.FormatLine(text, limit)
	for i, r := range text {
		if r == '。' {
			return text[:i+len("。")]
		}
		if i > 8 && strings.HasPrefix(text[i:], ". ") && text[i-2] != '.' { // "e.g. " does not end a sentence
			return text[:i+1]
		}
	}
	return text
}
