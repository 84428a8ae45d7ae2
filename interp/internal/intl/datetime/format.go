// Package datetime implements the formatting of Intl.DateTimeFormat.
//
// format.go converts options to a pattern, match.go finds a locale's pattern for a set of fields, pattern.go parses
// patterns, write.go formats a time with a pattern, and zone.go loads and names time zones. For ranges, interval.go
// finds the pattern and range.go formats it.
package datetime

import (
	"iter"
	"slices"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A Component is an option that requests one field.
type Component struct {
	Name   string
	Values []string
	tokens []token // parallel to Values
}

// Indexes into Components.
const (
	Weekday = iota
	_
	Year
	Month
	Day
	DayPeriod
	Hour
	Minute
	Second
	FractionalSecondDigits
	TimeZoneName
)

// Components lists the options that request fields, in the order of ECMA-402.
var Components = [...]Component{
	{"weekday", nameWidths, []token{{'E', 5, ""}, {'E', 4, ""}, {'E', 1, ""}}},
	{"era", nameWidths, []token{{'G', 5, ""}, {'G', 4, ""}, {'G', 3, ""}}},
	{"year", numberWidths, []token{{'y', 2, ""}, {'y', 1, ""}}},
	{"month", []string{"narrow", "long", "short", "2-digit", "numeric"}, []token{{'M', 5, ""}, {'M', 4, ""}, {'M', 3, ""}, {'M', 2, ""}, {'M', 1, ""}}},
	{"day", numberWidths, []token{{'d', 2, ""}, {'d', 1, ""}}},
	{"dayPeriod", nameWidths, []token{{'B', 5, ""}, {'B', 4, ""}, {'B', 1, ""}}},
	{"hour", numberWidths, []token{{'H', 2, ""}, {'H', 1, ""}}},
	{"minute", numberWidths, []token{{'m', 2, ""}, {'m', 1, ""}}},
	{"second", numberWidths, []token{{'s', 2, ""}, {'s', 1, ""}}},
	{"fractionalSecondDigits", []string{"1", "2", "3"}, []token{{'S', 1, ""}, {'S', 2, ""}, {'S', 3, ""}}},
	{
		"timeZoneName", []string{"long", "short", "longOffset", "shortOffset", "longGeneric", "shortGeneric"},
		[]token{{'z', 4, ""}, {'z', 1, ""}, {'O', 4, ""}, {'O', 1, ""}, {'v', 4, ""}, {'v', 1, ""}},
	},
}

var (
	nameWidths   = []string{"narrow", "long", "short"}
	numberWidths = []string{"2-digit", "numeric"}

	// Styles lists the values of dateStyle and timeStyle.
	Styles = []string{"full", "long", "medium", "short"}
)

func styleIndex(style string) int { return slices.Index(Styles, style) }

// Options has either styles or components, with the values of ECMA-402.
type Options struct {
	Components           [len(Components)]string
	DateStyle, TimeStyle string
	HourCycle            string
	HourByDefault        bool // the hour was not requested, so the locale decides whether it starts at 0 or 1
}

// A Format formats times for one locale and one set of options. It is not safe for concurrent use.
type Format struct {
	locale  *cldr.Locale
	pattern pattern
	fields  skeleton                 // of the pattern
	ranges  [fieldCount]*rangeFormat // by the largest field that differs; created on first use
}

// New returns a Format for locale and o.
func New(locale *cldr.Locale, o Options) *Format {
	var p pattern
	hourSymbol := hourLetter(o.HourCycle)
	if o.DateStyle != "" || o.TimeStyle != "" {
		p = buildStylePattern(&locale.Dates, o)
	} else {
		var requested pattern
		for i, c := range Components {
			if index := slices.Index(c.Values, o.Components[i]); index >= 0 {
				requested = append(requested, c.tokens[index])
			}
		}
		p = findBestPattern(&locale.Dates, newSkeleton(requested.setHourLetter(hourSymbol)))
	}
	if !o.HourByDefault {
		p.setHourLetter(hourSymbol)
	}
	return newFormat(locale, p)
}

func newFormat(locale *cldr.Locale, p pattern) *Format {
	f := &Format{locale: locale, pattern: p}
	for i, t := range f.pattern {
		if t.letter != 0 {
			f.fields[t.field()] = t
		} else if t.text == decimalPlaceholder {
			f.pattern[i].text = locale.Numbers.Symbols.Decimal
		}
	}
	return f
}

// setHourLetter sets the letter of every hour token in place, and returns p.
func (p pattern) setHourLetter(letter byte) pattern {
	for i, t := range p {
		if t.field() == hour {
			p[i].letter = letter
		}
	}
	return p
}

func buildStylePattern(dates *cldr.Dates, o Options) pattern {
	if o.TimeStyle == "" {
		return parsePattern(dates.DateStyles[styleIndex(o.DateStyle)])
	}
	p := parsePattern(dates.TimeStyles[styleIndex(o.TimeStyle)])
	if o.DateStyle != "" {
		style := styleIndex(o.DateStyle)
		p = joinPatterns(dates.Joiners[style], p, parsePattern(dates.DateStyles[style]))
	}
	hourSymbol := hourLetter(o.HourCycle)
	if newSkeleton(p)[hour].letter == hourSymbol {
		return p
	}
	p = slices.DeleteFunc(p, func(t token) bool { return t.field() == period })
	return findBestPattern(dates, newSkeleton(p.setHourLetter(hourSymbol)))
}

// ResolvedComponents yields the name and option value of each component that f displays.
func (f *Format) ResolvedComponents() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, c := range Components {
			displayed := f.fields[c.tokens[0].field()]
			if displayed.letter == 0 || displayed.letter == 'a' {
				continue
			}
			index := slices.IndexFunc(c.tokens, func(t token) bool {
				return (t.length == displayed.length || max(t.length, displayed.length) < 4 && t.field() != month && !t.isNumeric()) &&
					(t.field() != zone || t.letter == displayed.letter)
			})
			if index >= 0 && !yield(c.Name, c.Values[index]) {
				return
			}
		}
	}
}
