package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/codemode/codemode/interp/internal/formats/diff"
)

// applyPatch applies patch to before, and checks its context lines and the start of each hunk on both sides.
func applyPatch(t *testing.T, before, patch string) (after string, changedLineCount int) {
	t.Helper()
	source := slices.Collect(strings.Lines(before))
	var result []string
	consumed := 0
	parseRange := func(text string) (start int) {
		first, count, _ := strings.Cut(text[1:], ",")
		start, _ = strconv.Atoi(first)
		if count == "0" { // an empty range names the line before it
			return start
		}
		return start - 1
	}
	for _, line := range slices.Collect(strings.Lines(patch))[2:] {
		if fields := strings.Fields(line); line[0] == '@' {
			result = append(result, source[consumed:parseRange(fields[1])]...)
			consumed = parseRange(fields[1])
			if parseRange(fields[2]) != len(result) {
				t.Fatalf("%q follows %d lines of the result", line, len(result))
			}
			continue
		}
		if line[0] != '+' {
			if source[consumed] != line[1:] {
				t.Fatalf("%q does not match line %d, %q", line, consumed+1, source[consumed])
			}
			consumed++
		}
		if line[0] != '-' {
			result = append(result, line[1:])
		}
		if line[0] != ' ' {
			changedLineCount++
		}
	}
	return strings.Join(append(result, source[consumed:]...), ""), changedLineCount
}

func TestPatchTransformsBeforeIntoAfter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		lineCount := []int{0, 3, 30, 3000}[round%4]
		distinctCount := []int{3, 300, 1 << 30}[round%3]
		var before, after strings.Builder
		editCount := 0
		for range lineCount + 1 {
			line := fmt.Sprintln(random.IntN(distinctCount))
			side := random.IntN(min(lineCount+2, 20))
			if side != 0 {
				before.WriteString(line)
			}
			if side != 1 {
				after.WriteString(line)
			}
			if side < 2 {
				editCount++
			}
		}
		patch, err := diff.FormatUnified(before.String(), after.String(), diff.Options{From: "a", To: "b", Context: random.IntN(4)})
		if err != nil || (patch == "") != (before.String() == after.String()) {
			t.Fatalf("round %d: got %q, %v", round, patch, err)
		}
		if patch == "" {
			continue
		}
		actual, changedLineCount := applyPatch(t, before.String(), patch)
		if actual != after.String() {
			t.Fatalf("round %d: the patch does not give the second text", round)
		}
		if distinctCount > lineCount && changedLineCount > editCount+editCount/10 {
			t.Errorf("round %d: %d lines changed, expected about %d", round, changedLineCount, editCount)
		}
	}
}
