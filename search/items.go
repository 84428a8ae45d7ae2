package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/typescript"
)

// An itemBuilder builds the items of one result, without the text that they would repeat.
type itemBuilder struct {
	observed catalog.ResultTypeFunc

	// commentOwners has the path of the item that shows each comment.
	commentOwners map[fieldComment]string

	// signatureOwners has the path of the item that shows the signature of each definition.
	signatureOwners map[signatureKey]string
}

type fieldComment struct{ field, doc string }

type signatureKey struct{ name, input, output, observed string }

func newItemBuilder(observed catalog.ResultTypeFunc) *itemBuilder {
	return &itemBuilder{observed, map[fieldComment]string{}, map[signatureKey]string{}}
}

func (b *itemBuilder) buildItem(t *indexedTool, limits lengthLimits) Item {
	description := strings.TrimSpace(cmp.Or(t.Description, t.Title))
	switch limits {
	case fullLimits:
		description = typescript.Truncate(description, limits.description)
	case limitsByRank[0]:
		description = typescript.FormatLine(description, limits.description)
	default:
		description = typescript.FormatLine(cutParameterSection(description), limits.description)
	}
	return Item{t.Path, t.Effect, description, b.formatSignature(t, limits)}
}

func (b *itemBuilder) formatSignature(t *indexedTool, limits lengthLimits) string {
	var kept []fieldComment
	isRedundant := func(field, doc string) bool {
		comment := fieldComment{field, doc}
		owner, isShown := b.commentOwners[comment]
		if isShown && owner != t.Path || limits != fullLimits && restatesNames(doc, field+" "+t.Name) {
			return true
		}
		kept = append(kept, comment)
		return false
	}
	signature := t.signature()
	observed := signature.ObservedResultType(b.observed)
	text := signature.FormatWithout(limits.signature, observed, isRedundant)

	// Two servers of one kind have the same tools.
	key := signatureKey{t.Name, string(t.InputSchema), string(t.OutputSchema), observed}
	owner := b.signatureOwners[key]
	isAbbreviated := limits != fullLimits && limits != limitsByRank[0]
	if reference := t.Path + ": typeof " + owner; isAbbreviated && owner != "" && owner != t.Path && len(reference) < len(text) {
		return reference
	}
	b.signatureOwners[key] = cmp.Or(owner, t.Path)
	b.recordShownComments(t.Path, text, kept)
	return text
}

// recordShownComments records those of comments that the signature text has in full.
func (b *itemBuilder) recordShownComments(path, text string, comments []fieldComment) {
	const maxComments = 256 // each costs a pass over text
	for _, comment := range comments[:min(len(comments), maxComments)] {
		if strings.Contains(text, "/** "+comment.doc+" ") {
			b.commentOwners[comment] = path
		}
	}
}

// cutParameterSection removes the part of a docstring that lists the parameters, which the signature has too.
func cutParameterSection(description string) string {
	end := 0
	for line := range strings.Lines(description) {
		heading, _, hasColon := strings.Cut(strings.TrimLeft(line, " \t#*"), ":")
		if end > 0 && hasColon && slices.Contains([]string{"Args", "Arguments", "Parameters", "Params"}, strings.TrimRight(heading, "*")) {
			break
		}
		end += len(line)
	}
	return description[:end]
}

// restatesNames reports whether doc has no word beyond those of names, as "The issue title" for title of create_issue.
func restatesNames(doc, names string) bool {
	const maxLength = 60
	if len(doc) > maxLength {
		return false
	}
	known := []string{"the", "a", "an", "of", "to", "for", "optional"}
	forEachWord(names, func(word string) { known = append(known, stemWord(word)) })
	isRestated := true
	wordCount := 0
	forEachWord(doc, func(word string) {
		wordCount++
		isRestated = isRestated && (slices.Contains(known, word) || slices.Contains(known, stemWord(word)))
	})
	return isRestated && wordCount > 0
}
