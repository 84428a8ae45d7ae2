//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// A docPage is a Markdown file. CONTRIBUTING.md describes the directives that its examples may have.
type docPage struct {
	path     string // from the project's root
	prose    string // all that is outside the examples
	examples []docExample
}

type docExample struct {
	location, language, text string
	directive, operand       string // from <!-- test: MARK OPERAND --> before the fence
}

var (
	docFence = regexp.MustCompile("(?ms)(?:<!-- test: (\\S+) ?([^\\n]*?) -->\\s*?)?^( *)```(\\w*)[^\\n]*\\n(.*?)^ *```$")
	docLink  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|(?m)^\[[^\]]+\]: (\S+)|(?:src|href)="([^"]+)"`)
	docCode  = regexp.MustCompile("`[^`\n]*`")
)

func readDocPage(t *testing.T, path string) docPage {
	t.Helper()
	text := readTextFile(t, filepath.Join("../..", path))
	page := docPage{path: path, prose: docFence.ReplaceAllString(text, "")}
	for _, at := range docFence.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		page.examples = append(page.examples, docExample{
			location: fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[8]], "\n")), language: group(4),
			text: strings.ReplaceAll("\n"+group(5), "\n"+group(3), "\n")[1:], directive: group(1), operand: group(2),
		})
	}
	return page
}

// forEachDocPage runs the check as a subtest for each page of the manual.
func forEachDocPage(t *testing.T, check func(*testing.T, docPage)) {
	for _, pattern := range []string{"*.md", "bench/*.md", "docs/*.md", "examples/*.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			path = strings.TrimPrefix(path, "../../")
			t.Run(path, func(t *testing.T) { check(t, readDocPage(t, path)) })
		}
	}
}

// listLinks returns the targets of the page's links and images.
func (p docPage) listLinks() (targets []string) {
	for _, match := range docLink.FindAllStringSubmatch(docCode.ReplaceAllString(p.prose, "code"), -1) {
		targets = append(targets, match[1]+match[2]+match[3])
	}
	return targets
}

// listAnchors returns the page's headings as GitHub spells them in a link.
func (p docPage) listAnchors() (anchors []string) {
	for line := range strings.Lines(p.prose) {
		if title := strings.TrimLeft(line, "#"); title != line {
			anchors = append(anchors, strings.Map(mapAnchorRune, strings.TrimSpace(title)))
		}
	}
	return anchors
}

func mapAnchorRune(r rune) rune {
	switch {
	case r == ' ':
		return '-'
	case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
		return unicode.ToLower(r)
	}
	return -1
}
