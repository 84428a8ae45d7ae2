package redact

import "strings"

// ellipsis marks where a text was truncated. A worker truncates logs and errors before they are redacted, because it
// has no access to the secrets.
const ellipsis = "…"

// findTruncated returns the spans of partial secrets in text: a prefix before an ellipsis, a suffix after one, and a
// substring between two.
func (m *matcher) findTruncated(text string) (matches []span) {
	if !strings.Contains(text, ellipsis) {
		return nil
	}
	start := 0
	for segment := range strings.SplitSeq(text, ellipsis) {
		end := start + len(segment)
		afterEllipsis := start > 0
		beforeEllipsis := end < len(text)
		for _, pattern := range m.literals {
			if min(len(segment), len(pattern)) < MinLength {
				continue
			}
			if n := overlapLength(segment, pattern); beforeEllipsis && n > 0 {
				matches = append(matches, span{start: end - n, end: end})
			}
			if n := overlapLength(pattern, segment); afterEllipsis && n > 0 {
				matches = append(matches, span{start: start, end: start + n})
			}
			if afterEllipsis && beforeEllipsis && strings.Contains(pattern, segment) {
				matches = append(matches, span{start: start, end: end})
			}
		}
		start = end + len(ellipsis)
	}
	return matches
}

// overlapLength returns the length of the longest suffix of left that is a prefix of right, or 0 if that length is
// less than MinLength.
func overlapLength(left, right string) int {
	for left = left[max(len(left)-len(right), 0):]; ; left = left[1:] {
		offset := strings.Index(left, right[:MinLength])
		if offset < 0 {
			return 0
		}
		left = left[offset:]
		if strings.HasPrefix(right, left) {
			return len(left)
		}
	}
}
