// Package diff compares two texts line by line.
package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxExactChanges is the number of changed lines up to which package lcs finds a minimal diff.
	// Beyond it, lcs reports most of the input as one change.
	maxExactChanges = 90

	// maxAnchorDepth limits how often a range is divided at its unique lines.
	maxAnchorDepth = 4
)

// Options control FormatUnified.
type Options struct {
	From, To string // the file names in the header
	Context  int    // unchanged lines around each change
}

// FormatUnified returns the unified diff from before to after, or "" if they are equal.
func FormatUnified(before, after string, options Options) (string, error) {
	d := differ{before: slices.Collect(strings.Lines(before)), after: slices.Collect(strings.Lines(after))}
	d.compareRange(lcs.Diff{End: len(d.before), ReplEnd: len(d.after)}, 0)
	offsets := make([]int, len(d.before)+1)
	for i, line := range d.before {
		offsets[i+1] = offsets[i] + len(line)
	}
	edits := make([]udiff.Edit, len(d.changes))
	for i, change := range d.changes {
		edits[i] = udiff.Edit{Start: offsets[change.Start], End: offsets[change.End], New: strings.Join(d.after[change.ReplStart:change.ReplEnd], "")}
	}
	escapeName := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace
	return udiff.ToUnified(escapeName(options.From), escapeName(options.To), before, edits, options.Context)
}

type differ struct {
	before, after []string
	changes       []lcs.Diff // in order
}

// compareRange appends the changes within span. If they are too many for lcs, it divides span at the lines
// that findAnchors pairs, and compares the ranges between them.
func (d *differ) compareRange(span lcs.Diff, depth int) {
	for span.Start < span.End && span.ReplStart < span.ReplEnd && d.before[span.Start] == d.after[span.ReplStart] {
		span.Start++
		span.ReplStart++
	}
	for span.Start < span.End && span.ReplStart < span.ReplEnd && d.before[span.End-1] == d.after[span.ReplEnd-1] {
		span.End--
		span.ReplEnd--
	}
	before := d.before[span.Start:span.End]
	after := d.after[span.ReplStart:span.ReplEnd]
	if len(before) == 0 || len(after) == 0 || len(before)+len(after) == 2 {
		d.appendChange(span)
		return
	}
	changes := lcs.DiffLines(before, after)
	changedLineCount := 0
	for _, change := range changes {
		changedLineCount += change.End - change.Start + change.ReplEnd - change.ReplStart
	}
	var anchors []anchor
	if changedLineCount > maxExactChanges && depth < maxAnchorDepth {
		anchors = findAnchors(before, after)
	}
	if len(anchors) == 0 {
		for _, change := range changes {
			d.appendChange(lcs.Diff{
				Start: span.Start + change.Start, End: span.Start + change.End,
				ReplStart: span.ReplStart + change.ReplStart, ReplEnd: span.ReplStart + change.ReplEnd,
			})
		}
		return
	}
	gap := span
	for _, match := range append(anchors, anchor{len(before), len(after)}) {
		gap.End = span.Start + match.beforeIndex
		gap.ReplEnd = span.ReplStart + match.afterIndex
		d.compareRange(gap, depth+1)
		gap.Start = gap.End + 1
		gap.ReplStart = gap.ReplEnd + 1
	}
}

func (d *differ) appendChange(change lcs.Diff) {
	if change.Start < change.End || change.ReplStart < change.ReplEnd {
		d.changes = append(d.changes, change)
	}
}

// An anchor is a pair of equal lines.
type anchor struct{ beforeIndex, afterIndex int }

// findAnchors returns a longest increasing sequence of the rarest lines that occur equally often in before and after.
// The nth occurrence of a line is paired with its nth occurrence on the other side.
func findAnchors(before, after []string) []anchor {
	type occurrences struct{ beforeCount, afterCount, nextAfterIndex int32 }
	lines := make(map[string]occurrences, len(after))
	successors := make([]int32, len(after)) // the index of the next equal line
	for i, line := range slices.Backward(after) {
		entry := lines[line]
		successors[i] = entry.nextAfterIndex
		lines[line] = occurrences{afterCount: entry.afterCount + 1, nextAfterIndex: int32(i)}
	}
	for _, line := range before {
		if entry, found := lines[line]; found {
			entry.beforeCount++
			lines[line] = entry
		}
	}
	rarestCount := int32(len(after))
	for _, entry := range lines {
		if entry.beforeCount == entry.afterCount {
			rarestCount = min(rarestCount, entry.afterCount)
		}
	}
	var pairs []anchor
	for i, line := range before {
		if entry := lines[line]; entry.beforeCount == rarestCount && entry.afterCount == rarestCount {
			pairs = append(pairs, anchor{i, int(entry.nextAfterIndex)})
			entry.nextAfterIndex = successors[entry.nextAfterIndex]
			lines[line] = entry
		}
	}
	return findLongestIncreasing(pairs)
}

// findLongestIncreasing returns a longest subsequence of pairs whose afterIndex increases.
func findLongestIncreasing(pairs []anchor) []anchor {
	var tails []int // tails[n] is the index of the last pair of the best subsequence of length n+1
	predecessors := make([]int, len(pairs))
	for i, pair := range pairs {
		length := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].afterIndex > pair.afterIndex })
		if length > 0 {
			predecessors[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	result := make([]anchor, len(tails))
	if len(tails) > 0 {
		index := tails[len(tails)-1]
		for n := range slices.Backward(result) {
			result[n] = pairs[index]
			index = predecessors[index]
		}
	}
	return result
}
