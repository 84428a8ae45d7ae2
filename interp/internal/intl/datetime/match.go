package datetime

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A skeleton specifies fields and their widths, but not their order or punctuation.
type skeleton [fieldCount]token

func newSkeleton(p pattern) (s skeleton) {
	for _, t := range p {
		if t.letter != 0 {
			s[t.field()] = t
		}
	}
	if s[minute].letter != 0 && s[fraction].letter != 0 && s[second].letter == 0 {
		s[second] = token{letter: 's', length: 1}
	}
	if twelve := isTwelveHour(s[hour].letter); twelve && s[period].letter == 0 {
		s[period] = token{letter: 'a', length: 1}
	} else if !twelve && s[hour].letter != 0 {
		s[period] = token{}
	}
	return s
}

// base returns s without the length differences that do not change a field's form.
func (s skeleton) base() skeleton {
	for f, t := range s {
		if t.letter != 0 && (t.isNumeric() || t.length < 4 && field(f) != month && t.letter != 'c') {
			s[f].length = 1
		}
	}
	return s
}

// A fieldSet has a bit for each field.
type fieldSet uint

const (
	allFields  fieldSet = 1<<fieldCount - 1
	dateFields fieldSet = 1<<period - 1
)

// distanceCoordinate maps a token to an integer such that similar forms of a field have close values. The constants
// are ICU's, so that close matches are ranked as in ICU.
func (t token) distanceCoordinate() int {
	const numeric, text, step = 0x100, -0x100, 0x10
	variant := 0
	switch t.letter {
	case 'L', 'K', 'O':
		variant = step
	case 'c', 'v':
		variant = 2 * step
	case 'B':
		variant = 3 * step
	case 'H':
		variant = 10 * step
	case 'k':
		variant = 11 * step
	}
	switch {
	case t.isNumeric():
		return numeric + variant + t.length
	case t.length == 5:
		return text - variant - 1
	case t.length == 4:
		return text - variant - 4
	}
	return text - variant - 3
}

// A candidate is a pattern that is available in a locale.
type candidate struct {
	skeleton skeleton
	pattern  pattern
	declared bool // skeleton is from the locale data; otherwise it is derived from pattern
}

var candidatesByLocale sync.Map // maps a *cldr.Dates to a []candidate

// getCandidates returns a locale's patterns in the order in which ICU tries them, because the first match wins a
// tie.
func getCandidates(dates *cldr.Dates) []candidate {
	if cached, ok := candidatesByLocale.Load(dates); ok {
		return cached.([]candidate)
	}
	var all []candidate
	addUndeclared := func(source string) {
		p := parsePattern(source)
		s := newSkeleton(p)
		if !slices.ContainsFunc(all, func(c candidate) bool { return c.skeleton.base() == s.base() }) {
			all = append(all, candidate{skeleton: s, pattern: p})
		}
	}
	for _, letter := range fieldLetters {
		addUndeclared(string(letter))
	}
	for style := range dates.DateStyles {
		addUndeclared(dates.TimeStyles[style])
		addUndeclared(dates.DateStyles[style])
	}
	for _, format := range dates.Formats {
		c := candidate{newSkeleton(parsePattern(format[0])), parsePattern(format[1]), true}
		if index := slices.IndexFunc(all, func(other candidate) bool { return other.skeleton == c.skeleton }); index >= 0 {
			all[index] = c
		} else {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.skeleton.firstLetter(), b.skeleton.firstLetter()) })
	candidatesByLocale.Store(dates, all)
	return all
}

func (s *skeleton) firstLetter() byte {
	return s[slices.IndexFunc(s[:], func(t token) bool { return t.letter != 0 })].letter
}

// A matcher finds a locale's pattern for a skeleton, as UTS #35 describes under "Matching Skeletons".
type matcher struct {
	dates         *cldr.Dates
	requested     skeleton
	keepHourWidth bool // the locale decides whether the hour is padded
}

func findBestPattern(dates *cldr.Dates, requested skeleton) pattern {
	return (&matcher{dates: dates, requested: requested}).findBest()
}

func (m *matcher) findBest() pattern {
	if c, missing, extra := m.findClosest(allFields); missing == 0 && !extra {
		return m.adjustWidths(c)
	}
	date := m.assemblePattern(dateFields)
	timePattern := m.assemblePattern(allFields &^ dateFields)
	if date == nil || timePattern == nil {
		return append(date, timePattern...)
	}
	style := "short"
	switch {
	case m.requested[month].length == 4 && m.requested[weekday].letter != 0:
		style = "full"
	case m.requested[month].length == 4:
		style = "long"
	case m.requested[month].length == 3:
		style = "medium"
	}
	return joinPatterns(m.dates.Joiners[styleIndex(style)], timePattern, date)
}

// findClosest returns the best candidate for the requested fields that are in fields, the fields that the candidate
// lacks, and whether it has extra fields.
func (m *matcher) findClosest(fields fieldSet) (best *candidate, bestMissing fieldSet, bestExtra bool) {
	const extraCost, missingCost = 0x10000, 0x1000
	candidates := getCandidates(m.dates)
	minDistance := math.MaxInt
	for i := range candidates {
		distance := 0
		missing := fieldSet(0)
		extra := false
		for f, available := range &candidates[i].skeleton {
			switch isRequested := fields&(1<<f) != 0 && m.requested[f].letter != 0; {
			case isRequested && available.letter != 0:
				gap := m.requested[f].distanceCoordinate() - available.distanceCoordinate()
				distance += max(gap, -gap)
			case isRequested:
				distance += missingCost
				missing |= 1 << f
			case available.letter != 0:
				distance += extraCost
				extra = true
			}
		}
		if distance < minDistance || distance == minDistance && missing > bestMissing {
			best = &candidates[i]
			bestMissing = missing
			bestExtra = extra
			minDistance = distance
		}
	}
	return best, bestMissing, bestExtra
}

// assemblePattern builds the pattern for the requested fields that are in fields. If no candidate has all of them, a
// second candidate is appended. As in ICU, a third is never appended.
func (m *matcher) assemblePattern(fields fieldSet) pattern {
	for f, t := range m.requested {
		if t.letter == 0 {
			fields &^= 1 << f
		}
	}
	if fields == 0 {
		return nil
	}
	c, missing, _ := m.findClosest(fields)
	p := m.adjustWidths(c)
	if missing&(1<<second|1<<fraction) == 1<<fraction && fields&(1<<second) != 0 {
		index := slices.IndexFunc(p, func(t token) bool { return t.letter == 's' })
		p = slices.Insert(p, index+1, token{text: decimalPlaceholder}, m.requested[fraction])
		missing &^= 1 << fraction
	}
	if missing == 0 {
		return p
	}
	c, stillMissing, _ := m.findClosest(missing)
	smallest := bits.Len(uint(missing&^stillMissing)) - 1
	return joinPatterns(m.dates.Append[fieldLetters[smallest:smallest+1]], p, m.adjustWidths(c))
}

// decimalPlaceholder represents the locale's decimal separator in a pattern.
const decimalPlaceholder = "{.}"

// adjustWidths returns the pattern of c with the requested widths, except where the locale data fixes a width.
func (m *matcher) adjustWidths(c *candidate) pattern {
	p := slices.Clone(c.pattern)
	for i, t := range p {
		if t.letter == 0 || m.requested[t.field()].letter == 0 {
			continue
		}
		f := t.field()
		requested := m.requested[f]
		available := c.skeleton[f]
		if f == weekday {
			requested.length = max(requested.length, 3)
		}
		keepWidth := c.declared && (available.length == requested.length || t.isNumeric() != available.isNumeric())
		if f != minute && f != second && (f != hour || !m.keepHourWidth) && !keepWidth {
			p[i].length = requested.length
		}
		if f != hour && f != month && f != weekday && f != year {
			p[i].letter = requested.letter
		}
	}
	return p
}
