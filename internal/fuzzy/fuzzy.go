// Package fuzzy matches misspelled names against candidates, for "did you mean" suggestions.
package fuzzy

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// maxNameLength is the longest name, in bytes, that is compared. It bounds the cost of a comparison.
const maxNameLength = 256

// Suggest returns up to maxResults candidates that are similar to name, best match first. Case and separators are
// ignored. If any candidate differs from name only in case and separators, only such candidates are returned.
func Suggest(name string, candidates []string, maxResults int) []string {
	if len(name) > maxNameLength {
		return nil
	}
	type match struct {
		name string
		cost float64
	}
	var matches []match
	target := normalizeName(name)
	for _, candidate := range candidates {
		if len(candidate) > maxNameLength {
			continue
		}
		if cost, ok := target.matchCost(normalizeName(candidate)); ok {
			matches = append(matches, match{candidate, cost})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.cost, b.cost) })
	var names []string
	for _, m := range matches {
		if len(names) >= maxResults || m.cost > 0 && matches[0].cost == 0 {
			break
		}
		if !slices.Contains(names, m.name) {
			names = append(names, m.name)
		}
	}
	return names
}

type normalizedName struct {
	words  []string
	joined string
	runes  []rune
}

func normalizeName(name string) normalizedName {
	words := slices.Collect(Words(name))
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	joined := strings.Join(words, "")
	return normalizedName{words, joined, []rune(joined)}
}

// matchCost returns the cost of matching n to other, and whether the match is close enough to suggest. Typos have
// the lowest cost, then added or removed words, then replaced words.
func (n normalizedName) matchCost(other normalizedName) (matchCost float64, plausible bool) {
	minLength := min(len(n.runes), len(other.runes))
	maxLength := max(len(n.runes), len(other.runes))
	if minLength == 0 {
		return 0, false
	}
	maxEdits := min(max(1, maxLength/3), 3, maxLength-1)
	if edits := Distance(n.runes, other.runes, maxEdits); edits <= maxEdits {
		return float64(edits) / float64(maxLength), true
	}
	sharedBytes := 0
	for _, word := range n.words {
		if slices.ContainsFunc(other.words, func(w string) bool { return equalIgnoringPlural(word, w) }) {
			sharedBytes += len(word)
		}
	}
	if minLength >= 3 && (strings.HasPrefix(n.joined, other.joined) || strings.HasPrefix(other.joined, n.joined)) {
		return 1 - float64(minLength)/float64(maxLength)*0.75, true
	}
	overlap := min(1, float64(sharedBytes)/float64(max(len(n.joined), len(other.joined))))
	contained := sharedBytes >= min(len(n.joined), len(other.joined)) && overlap >= 0.2
	return 1 - overlap*0.75, contained || overlap >= 0.5
}

// equalIgnoringPlural reports whether a and b are equal apart from a trailing "s".
func equalIgnoringPlural(a, b string) bool {
	return strings.TrimSuffix(a, "s") == strings.TrimSuffix(b, "s")
}

// Words yields the words of text: runs of letters or of digits, also split at camelCase boundaries.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		previous := rune(0)
		for i, r := range text {
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || start >= 0 && unicode.IsMark(r)
			if start >= 0 && (!inWord || isWordBoundary(previous, r, text[i+1:])) {
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			if inWord && start < 0 {
				start = i
			}
			previous = r
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func isWordBoundary(previous, r rune, rest string) bool {
	if unicode.IsDigit(previous) != unicode.IsDigit(r) {
		return true
	}
	if !unicode.IsUpper(r) {
		return false
	}
	// HTTPServer splits before Server, but URLs stays whole.
	isLowerAt := func(i int) bool { return i < len(rest) && 'a' <= rest[i] && rest[i] <= 'z' }
	return !unicode.IsUpper(previous) || isLowerAt(0) && isLowerAt(1)
}

// Distance returns the edit distance between a and b, counting insertions, deletions, substitutions and
// transpositions of adjacent runes. It returns limit+1 for any distance greater than limit.
func Distance(a, b []rune, limit int) int {
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return limit + 1
	}
	var stackBuffer [3 * 32]int
	width := len(b) + 1
	rows := stackBuffer[:]
	if 3*width > len(rows) {
		rows = make([]int, 3*width)
	}
	secondPreviousRow := rows[:width]
	previousRow := rows[width : 2*width]
	row := rows[2*width : 3*width]
	for j := range previousRow {
		previousRow[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitutionCost := previousRow[j]
			if a[i] != b[j] {
				substitutionCost++
			}
			row[j+1] = min(substitutionCost, row[j]+1, previousRow[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], secondPreviousRow[j-1]+1)
			}
		}
		if slices.Min(row) > limit {
			return limit + 1
		}
		secondPreviousRow, previousRow, row = previousRow, row, secondPreviousRow
	}
	return min(previousRow[len(b)], limit+1)
}

// EqualFold reports whether two names differ only in case and separators.
func EqualFold(a, b string) bool { return Fold(a) == Fold(b) }

// Fold returns a name in lower case and without separators.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
