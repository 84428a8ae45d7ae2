package catalog

import (
	"slices"

	"github.com/codemode/codemode/internal/typescript"
)

// restInputPercent is the part of a signature's limit that the input of a REST operation may take, unless the result needs less.
const restInputPercent = 60

// restSizes are the MaxDepth and MaxMembers of the styles without comments, from the most detailed. The fields that matter are
// one level down, under body in an input and under a list or an envelope in a result, so that level is given up last.
var restSizes = [...][2]int{
	{8, 200}, {4, 60}, {3, 60}, {2, 60}, {2, 40}, {2, 30}, {2, 24}, {2, 18}, {2, 12}, {2, 8}, {2, 6}, {2, 4}, {1, 8}, {1, 5}, {1, 3}, {1, 2}, {0, 2},
}

// payloadNames are the properties in which an input or an envelope has its data.
var payloadNames = []string{"body", "result", "results", "data", "items", "value"}

// formatREST is FormatWithout for a REST operation. Its result type is often far larger than any limit, so the input and the
// result each get a part of limit and their own style, and named types are inlined to that style's depth.
func (s *Signature) formatREST(limit int, observed string, isRedundant func(field, doc string) bool) string {
	full := Signature{input: inlineTypes(s.input, false), output: inlineTypes(s.output, false)}
	abridged := Signature{input: putPayloadFirst(inlineTypes(s.input, true)), output: putPayloadFirst(inlineTypes(s.output, true))}
	var plainStyles []typescript.Style
	for _, size := range restSizes {
		plainStyles = append(plainStyles, typescript.Style{MaxDepth: size[0], MaxMembers: size[1]})
	}
	printPart := func(commentedStyles []typescript.Style, limit int, write func(*Signature, *typescript.Printer), fallback string) string {
		text, ok := typescript.PrintWithinLimit(slices.Concat(commentedStyles, plainStyles[:2]), limit, func(p *typescript.Printer) { write(&full, p) })
		if !ok {
			text, ok = typescript.PrintWithinLimit(plainStyles, limit, func(p *typescript.Printer) { write(&abridged, p) })
		}
		if !ok {
			return fallback
		}
		return text
	}
	formatResult := func(limit int) string {
		write := func(s *Signature, p *typescript.Printer) { s.writeResult(p, observed, "unknown") }
		return printPart(typescript.Styles[:3], limit+typescript.Length(observed), write, "unknown")
	}
	limit -= len(": Promise<>")
	resultLength := typescript.Length(formatResult(limit-limit*restInputPercent/100)) - typescript.Length(observed)
	var selected typescript.Style
	input := printPart(typescript.Styles[:4], limit-resultLength, func(s *Signature, p *typescript.Printer) {
		selected = p.Style
		s.writeParameter(p)
	}, "(input: object)")
	result := formatResult(limit - typescript.Length(input))
	if isRedundant != nil && selected.MaxDocLength > 0 {
		input, _ = typescript.PrintWithinLimit([]typescript.Style{selected}, limit, func(p *typescript.Printer) {
			p.IsRedundant = isRedundant
			full.writeParameter(p)
		})
	}
	return s.entry.Path + input + ": Promise<" + result + ">"
}

// putPayloadFirst returns t with its payload before the other optional fields, which a printer omits from the end.
// The status messages of an envelope lose their fields.
func putPayloadFirst(t *typescript.Type) *typescript.Type {
	if t == nil {
		return nil
	}
	root := *t.Resolved()
	index := slices.IndexFunc(root.Fields, func(f typescript.Field) bool { return slices.Contains(payloadNames, f.Name) })
	if root.Kind != typescript.Object || index < 0 {
		return t
	}
	payload := root.Fields[index]
	root.Fields = slices.Clone(root.Fields)
	if firstOptional := slices.IndexFunc(root.Fields, func(f typescript.Field) bool { return f.Optional }); payload.Optional {
		root.Fields = slices.Insert(slices.Delete(root.Fields, index, index+1), firstOptional, payload)
	}
	for i, f := range root.Fields {
		list := f.Type.Resolved()
		if (f.Name == "errors" || f.Name == "messages") && list.Kind == typescript.Array && list.Rest.Resolved().Kind == typescript.Object {
			root.Fields[i].Type = &typescript.Type{Kind: typescript.Array, Rest: typescript.NewAtom("object")}
		}
	}
	return &root
}
