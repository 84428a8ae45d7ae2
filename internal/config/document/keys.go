package document

import (
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
)

// RejectMisspelledKey records an error if the key of member is within a small edit distance of a known key.
func (d *Document) RejectMisspelledKey(member *Value, known []string) {
	given := []rune(fuzzy.Fold(member.Key))
	maxDistance := min(len(given)/4, 2)
	for distance := 0; distance <= maxDistance && !IsCommentKey(member.Key); distance++ {
		for _, key := range known {
			if fuzzy.Distance(given, []rune(fuzzy.Fold(key)), distance) <= distance {
				d.Errorf(member, "is not a known key. Did you mean %q?", key)
				return
			}
		}
	}
}

// RejectUnknownKey records an error for member unless its key is a comment.
func (d *Document) RejectUnknownKey(member *Value, known []string) {
	if IsCommentKey(member.Key) {
		return
	}
	d.RejectMisspelledKey(member, known)
	hint := FormatSuggestion(member.Key, known)
	if hint == "" {
		hint = ". The keys are " + strings.Join(known, ", ")
	}
	d.Errorf(member, "is not a known key%s", hint)
}

// FormatSuggestion returns a "Did you mean" suffix with the known name closest to unknown, or "" if none is close.
func FormatSuggestion(unknown string, known []string) string {
	for _, closest := range fuzzy.Suggest(unknown, known, 1) {
		return `. Did you mean "` + closest + `"?`
	}
	return ""
}

// IsCommentKey reports whether key follows a convention for comments in plain JSON.
func IsCommentKey(key string) bool {
	return strings.HasPrefix(key, "//") || strings.HasPrefix(key, "#") || strings.HasPrefix(key, "_") || strings.HasSuffix(key, "comment")
}
