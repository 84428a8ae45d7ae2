package datetime

import (
	"slices"
	"time"

	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// A rangeFormat formats the ranges whose ends first differ in one particular field.
type rangeFormat struct {
	halves  [2]*Format // for the start and the end
	sources []string   // one per token of halves; nil if the range is formatted as a single time
}

// WriteRange appends the range from start to end to out. If f displays no field in which they differ, it appends
// nothing and returns false.
func (f *Format) WriteRange(out *parts.Buffer, start, end time.Time, z *Zone) bool {
	ends := [2]zonedTime{z.newZonedTime(start), z.newZonedTime(end)}
	largestDiff, ok := findLargestDifference(ends[0].wall, ends[1].wall)
	if !ok {
		return false
	}
	if f.ranges[largestDiff] == nil {
		f.ranges[largestDiff] = f.newRangeFormat(largestDiff)
	}
	r := f.ranges[largestDiff]
	sources := r.sources
	if sources == nil {
		return false
	}
	for i, half := range r.halves {
		for _, t := range half.pattern {
			out.Source = sources[0]
			sources = sources[1:]
			half.writeToken(out, t, &ends[i])
		}
	}
	return true
}

func findLargestDifference(a, b time.Time) (largestDiff field, ok bool) {
	getFieldValues := func(t time.Time) [fieldCount]int {
		return [fieldCount]int{
			era: getEra(t), year: t.Year(), month: int(t.Month()), day: t.Day(),
			period: t.Hour() / 12, hour: t.Hour(), minute: t.Minute(), second: t.Second(), fraction: t.Nanosecond(),
		}
	}
	other := getFieldValues(b)
	for f, value := range getFieldValues(a) {
		if value != other[f] {
			return field(f), true
		}
	}
	return 0, false
}

// newRangeFormat splits an interval pattern at its first repeated field. Tokens outside the spans of the repeated
// fields have the source parts.Shared.
func (f *Format) newRangeFormat(largestDiff field) *rangeFormat {
	p := newIntervalMatcher(&f.locale.Dates, f.pattern).findPattern(largestDiff)
	var firsts, repeats []int
	for i, t := range p {
		if gap := slices.IndexFunc(p[i+1:], func(u token) bool { return u.letter == t.letter }); gap >= 0 && t.letter != 0 {
			firsts = append(firsts, i)
			repeats = append(repeats, i+1+gap)
		}
	}
	if repeats == nil {
		return &rangeFormat{}
	}
	split := slices.Min(repeats)
	r := &rangeFormat{halves: [2]*Format{newFormat(f.locale, p[:split]), newFormat(f.locale, p[split:])}}
	for i := range p {
		source := parts.Shared
		if slices.Min(firsts) <= i && i <= slices.Max(firsts) {
			source = parts.StartRange
		} else if split <= i && i <= slices.Max(repeats) {
			source = parts.EndRange
		}
		r.sources = append(r.sources, source)
	}
	return r
}
