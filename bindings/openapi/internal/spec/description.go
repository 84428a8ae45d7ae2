package spec

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/typescript"
)

const (
	maxSummaryLength     = 200
	maxDescriptionLength = 4000
	maxInstructionLength = 2000
)

var getHTMLTagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`</?(p|a|b|i|em|strong|code|br|ul|ol|li|div|span)( [^<>]*)?/?>`)
})

// buildDescription returns the summary of the operation, and a description that starts with what a short search
// result must show: the summary, the endpoint and how to page.
func (o *operationReader) buildDescription(paging string) (summary, description string) {
	details := cleanText(o.getText("description"), maxDescriptionLength)
	summary = typescript.FormatLine(o.getText("summary"), maxSummaryLength)
	if summary == "" {
		summary = (&catalog.Entry{Tool: catalog.Tool{Description: details}}).Summary(maxSummaryLength)
		details = strings.TrimSpace(strings.TrimPrefix(details, summary))
	} else if strings.TrimSuffix(details, ".") == strings.TrimSuffix(summary, ".") {
		details = ""
	}
	deprecation := ""
	if o.isTrue("deprecated") {
		deprecation = "Deprecated"
	}
	return summary, joinSentences(summary, deprecation, o.method+" "+o.path, paging, details)
}

// cleanText removes the common HTML tags from text, and truncates it to limit.
func cleanText(text string, limit int) string {
	if strings.Contains(text, "<") {
		text = getHTMLTagPattern().ReplaceAllString(text, "")
	}
	return typescript.Truncate(strings.TrimSpace(text), limit)
}

// joinSentences joins the parts that are not empty, with a period after each but the last.
func joinSentences(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	for i := range len(parts) - 1 {
		parts[i] = strings.TrimSuffix(parts[i], ".")
	}
	return strings.Join(parts, ". ")
}
