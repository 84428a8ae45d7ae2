package cldr

// A Locale is the data for one language and region. Patterns use the syntax of UTS #35.
type Locale struct {
	Numbers      Numbers
	Currencies   map[string]Currency        // by code
	Units        map[string]map[string]Unit // by width, then name
	Per          map[string]string          // by width: joins two units
	Dates        Dates
	Zones        ZoneNames
	Relative     map[string]Relative // by unit, with "-short" or "-narrow" for those styles
	Lists        map[string]List     // by type and style, as in "conjunction-long"
	Regions      map[string]string   // by code
	Languages    map[string]string   // by two-letter code
	Cardinal     PluralRules
	Ordinal      PluralRules
	PluralRanges PluralRanges
}

// Numbers has a locale's number symbols and patterns.
type Numbers struct {
	Symbols struct {
		Decimal, Group, CurrencyDecimal, CurrencyGroup string
		PercentSign, PlusSign, MinusSign               string
		Exponential, Infinity, NaN, ApproximatelySign  string
	}
	MinimumGrouping                            int
	Decimal, Percent, Currency, Accounting     string
	RangeSeparator                             string
	CurrencyName                               PluralForms   // joins an amount and a currency's name
	CompactShort, CompactLong, CompactCurrency []PluralForms // by power of ten
}

// A Currency has the names and format overrides of one currency. If a field is empty, the locale's default or the
// currency code is used.
type Currency struct {
	Symbol, Narrow, Name    string
	Names                   PluralForms
	Pattern, Decimal, Group string
}

// A Unit is a unit of measure in one width.
type Unit struct {
	Patterns PluralForms
	Per      string // divides another unit by this one; may be empty
}

// A Width indexes the names in Dates.
type Width int

// The widths.
const (
	Short Width = iota
	Long
	Narrow
)

// Dates has a locale's names and patterns for Gregorian dates and times.
type Dates struct {
	Months, LoneMonths     [3][]string
	Weekdays, LoneWeekdays [3][]string
	Eras                   [3][]string
	Periods                [3]map[string]string // "am", "pm", "noon" and the names in PeriodByHour
	PeriodByHour           [24]string
	HasNoon                bool
	HourCycle              string

	DateStyles, TimeStyles, Joiners [4]string         // full, long, medium, short
	Formats                         [][2]string       // a skeleton and its pattern
	Append                          map[string]string // by field letter: the template that appends the field to a pattern

	Intervals         map[string]map[string]string // by skeleton, then the letter of the largest field that differs
	IntervalSeparator string                       // separates two fully formatted times
	IntervalJoiner    string                       // joins a range of times and their date
}

// ZoneNames has a locale's time zone names.
type ZoneNames struct {
	Offset [2]string               // patterns for positive and negative UTC offsets
	Names  map[string][2][2]string // by zone or metazone, then Short or Long, then standard or daylight time
}

// Relative has a locale's relative time patterns for one unit.
type Relative struct {
	Words        map[string]string // by offset: "-1" may be "yesterday"
	Future, Past PluralForms
}

// A List has the patterns that join the items of a list.
type List struct {
	Pair, Start, Middle, End string
}
