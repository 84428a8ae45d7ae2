package datetime

import (
	"math"
	"slices"
	"strings"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// An intervalMatcher finds a locale's pattern for a range, as UTS #35 describes under "Interval Formats". Where the
// specification leaves a choice it follows ICU, which derives the skeleton from the single-time pattern and
// therefore loses some widths.
type intervalMatcher struct {
	dates      *cldr.Dates
	full       skeleton
	date, time skeleton // the two parts of full
}

func newIntervalMatcher(dates *cldr.Dates, single pattern) *intervalMatcher {
	m := &intervalMatcher{dates: dates, full: newSkeleton(single)}
	copy(m.date[:period], m.full[:period])
	copy(m.time[period:], m.full[period:])
	if m.time[zone].letter == 'O' { // ICU puts an offset in neither part
		m.time[zone] = token{}
	}
	if m.time[hour].letter != 0 {
		m.time[hour].length = 1
	}
	if periodToken := &m.time[period]; isTwelveHour(m.time[hour].letter) {
		if hourPattern := m.findSinglePattern(newSkeleton(pattern{m.time[hour]})); newSkeleton(hourPattern)[period].letter == 'B' {
			periodToken.letter = 'B'
		}
		if periodToken.length == 4 {
			periodToken.length = 3
		}
	}
	return m
}

// findSinglePattern returns the pattern for a single time, with the locale's hour width.
func (m *intervalMatcher) findSinglePattern(requested skeleton) pattern {
	return (&matcher{dates: m.dates, requested: requested, keepHourWidth: true}).findBest().setHourLetter(requested[hour].letter)
}

// findPattern returns the pattern for a range whose ends first differ in the field largestDiff. It returns nil if
// the range should be formatted as a single time.
func (m *intervalMatcher) findPattern(largestDiff field) pattern {
	hasDate := m.date != skeleton{}
	hasTime := m.time != skeleton{}
	switch {
	case !hasTime:
		if p := m.findDatePattern(largestDiff); p != nil {
			return p
		}
	case largestDiff > day:
		return m.findSameDayPattern(largestDiff)
	case !hasDate:
		return m.buildFallbackPattern(m.findSinglePattern(m.time.withDateFrom(min(largestDiff, year))))
	case m.findClosestSkeleton(m.time.normalizeWidths()) != "" && m.date[largestDiff].letter != fieldLetters[largestDiff]:
		return m.buildFallbackPattern(m.findSinglePattern(m.full.withDateFrom(largestDiff)))
	}
	if single := m.findSinglePattern(m.full); single.hasPrecision(largestDiff) {
		return m.buildFallbackPattern(single)
	}
	return nil
}

// findDatePattern returns the locale's interval pattern for a format without time fields, or nil.
func (m *intervalMatcher) findDatePattern(largestDiff field) pattern {
	requested := m.date.normalizeWidths()
	key := m.findClosestSkeleton(requested)
	if key == "" || largestDiff > day || !parsePattern(key).hasPrecision(largestDiff) {
		return nil
	}
	letter := fieldLetters[largestDiff : largestDiff+1]
	if p := m.lookUpPattern(key, letter, requested); p != nil {
		return p
	}
	// The skeleton lacks the field largestDiff, so add it. For a day-only skeleton, also add the fields in between.
	if key == "d" {
		return m.lookUpPattern("GyMd"[largestDiff:], letter, requested)
	}
	if p := m.lookUpPattern(letter+key, letter, requested); p != nil || newSkeleton(parsePattern(key)) != requested {
		return p
	}
	return m.lookUpPattern(m.findClosestSkeleton(newSkeleton(parsePattern(letter+key))), letter, requested)
}

// findSameDayPattern returns the pattern for a range within one day, which displays the date once.
func (m *intervalMatcher) findSameDayPattern(largestDiff field) pattern {
	requested := m.time.normalizeWidths()
	date := m.date
	key := m.findClosestSkeleton(requested)
	p := m.lookUpPattern(key, fieldLetters[largestDiff:largestDiff+1], requested)
	if p == nil && largestDiff == period {
		p = m.lookUpPattern(key, "H", requested)
	}
	if p == nil {
		single := m.findSinglePattern(m.full)
		if !single.hasPrecision(largestDiff) {
			return nil
		}
		if date == (skeleton{}) {
			return m.buildFallbackPattern(single)
		}
		p = m.buildFallbackPattern(m.findSinglePattern(requested))
		date = date.normalizeWidths()
	}
	if date == (skeleton{}) {
		return p
	}
	return joinPatterns(m.dates.IntervalJoiner, p, m.findSinglePattern(date))
}

// buildFallbackPattern returns the pattern that formats both ends in full with p.
func (m *intervalMatcher) buildFallbackPattern(p pattern) pattern {
	return slices.Concat(p, pattern{{text: m.dates.IntervalSeparator}}, p)
}

// findClosestSkeleton returns the key in dates.Intervals that has the same fields as requested and the closest
// widths, or "" if there is none.
func (m *intervalMatcher) findClosestSkeleton(requested skeleton) (best string) {
	const formMismatchCost = 0x100
	requested[hour].letter = normalizeHourLetter(requested[hour].letter)
	if requested[zone].letter == 'z' {
		requested[zone].letter = 'v'
	}
	minDistance := math.MaxInt
	for key := range m.dates.Intervals {
		available := newSkeleton(parsePattern(key))
		distance := 0
		if !slices.EqualFunc(available[:], requested[:], func(a, b token) bool { return a.letter == b.letter }) {
			continue
		}
		for f, t := range available {
			if gap := t.length - requested[f].length; t.isNumeric() == requested[f].isNumeric() {
				distance += max(gap, -gap)
			} else {
				distance += formMismatchCost
			}
		}
		if distance < minDistance || distance == minDistance && key < best {
			best = key
			minDistance = distance
		}
	}
	return best
}

// lookUpPattern returns dates.Intervals[key][letter] with its fields widened to match requested, or nil if there is
// no such pattern.
func (m *intervalMatcher) lookUpPattern(key, letter string, requested skeleton) pattern {
	p := parsePattern(m.dates.Intervals[key][letter])
	available := newSkeleton(parsePattern(key))
	for i, t := range p {
		if t.letter == 0 {
			continue
		}
		requestedToken := requested[t.field()]
		if t.field() == zone || t.letter == normalizeHourLetter(requestedToken.letter) {
			p[i].letter = requestedToken.letter
		}
		if (t.letter == requestedToken.letter || t.letter == 'L') && t.length == available[t.field()].length {
			p[i].length = max(t.length, requestedToken.length)
		}
	}
	return p
}

// normalizeHourLetter maps K to h and k to H, because CLDR skeletons use only h and H.
func normalizeHourLetter(letter byte) byte {
	switch letter {
	case 'K':
		return 'h'
	case 'k':
		return 'H'
	}
	return letter
}

// normalizeWidths resets the widths that do not affect the choice of an interval pattern.
func (s skeleton) normalizeWidths() skeleton {
	for f, t := range s {
		if strings.IndexByte("dmz", t.letter) >= 0 || t.letter == 'M' && t.length < 3 || t.letter == 'E' && t.length < 4 {
			s[f].length = 1
		}
	}
	return s
}

// withDateFrom returns s with any missing fields from largest to day added.
func (s skeleton) withDateFrom(largest field) skeleton {
	for f := largest; f <= day; f++ {
		if f != weekday && s[f].letter == 0 {
			s[f] = token{letter: fieldLetters[f], length: 1}
		}
	}
	return s
}

// hasPrecision reports whether p displays f or a smaller field. As in ICU, flexible day periods (B) are ignored.
func (p pattern) hasPrecision(f field) bool {
	return slices.ContainsFunc(p, func(t token) bool {
		return t.letter != 0 && t.letter != 'B' && t.field() != zone && (t.field() >= f || t.field() == weekday && f == day)
	})
}
