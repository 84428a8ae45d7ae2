package jsdate

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Parse parses text as Node.js does: the longest ISO 8601 prefix first, then the legacy formats that browsers
// accept. A time without a zone is interpreted in local, except that a date-only ISO string is UTC.
func Parse(text string, local *time.Location) float64 {
	p := parser{scanner: scanner{rest: text}, zoneHours: unset, zoneMinutes: unset, meridiemHours: unset}
	p.next()
	first, ok := p.readISO()
	if !ok {
		return math.NaN()
	}
	ok = p.readLegacy(first)
	if !ok {
		return math.NaN()
	}
	fields, ok := p.resolveFields()
	if !ok {
		return math.NaN()
	}
	if p.zoneSign == 0 {
		return fields.In(local)
	}
	offset := int64(max(p.zoneHours, 0))*3600 + int64(max(p.zoneMinutes, 0))*60
	if offset > math.MaxInt32 {
		return math.NaN()
	}
	return timeClip(fields.toUTCMilliseconds() - float64(p.zoneSign)*float64(offset)*1000)
}

const unset = -1

// A parser collects the numbers of a date in input order, and resolveFields then assigns them to fields.
//
// Its read methods consume input, and report whether it is valid.
type parser struct {
	scanner

	dateParts  [3]int
	dateCount  int
	namedMonth int // 1-based; 0 if the text has no month name
	isISO      bool

	timeParts     [4]int
	timeCount     int
	meridiemHours int // the hours that AM or PM adds

	zoneSign, zoneHours, zoneMinutes int // the sign is 0 for local time
}

func (p *parser) addDatePart(n int) bool {
	if p.dateCount == len(p.dateParts) {
		return false
	}
	p.dateParts[p.dateCount] = n
	p.dateCount++
	return true
}

func (p *parser) addTimePart(n int) bool {
	if p.timeCount == len(p.timeParts) {
		return false
	}
	p.timeParts[p.timeCount] = n
	p.timeCount++
	return true
}

// addLastTimePart adds the last number of the time of day.
func (p *parser) addLastTimePart(n int) {
	p.addTimePart(n)
	p.timeCount = len(p.timeParts)
}

func (p *parser) isValidTimePart(n int) bool {
	return (p.timeCount == 1 || p.timeCount == 2) && n < 60 || p.timeCount == 3 && n < 1000
}

func (p *parser) setZone(hours int) {
	p.zoneSign = 1
	p.zoneHours = max(hours, -hours)
	p.zoneMinutes = 0
	if hours < 0 {
		p.zoneSign = -1
	}
}

func getSign(t token) int {
	if t.is("-") {
		return -1
	}
	return 1
}

// readISO parses an ISO 8601 prefix, and returns the first token that is not part of it. After a T, the rest of the
// input must be in ISO format.
func (p *parser) readISO() (first token, ok bool) {
	switch {
	case p.lookahead.isSign():
		sign := p.next()
		if !p.lookahead.hasDigits(6, 0, 999999) {
			return sign, true
		}
		year := p.next().value
		if year == 0 && sign.is("-") {
			return sign, true
		}
		p.addDatePart(getSign(sign) * year)
	case p.lookahead.hasDigits(4, 0, 9999):
		p.addDatePart(p.next().value)
	default:
		return p.next(), true
	}
	for _, maxValue := range [...]int{12, 31} {
		if !p.lookahead.is("-") {
			break
		}
		p.next()
		if !p.lookahead.hasDigits(2, 1, maxValue) {
			return p.next(), true
		}
		p.addDatePart(p.next().value)
	}
	switch {
	case p.lookahead.isLetter('t'):
		p.next()
		ok = p.readISOTime()
		if ok {
			ok = p.readISOZone()
		}
		ok = ok && p.lookahead.kind == endToken
	case p.lookahead.kind == endToken:
		p.setZone(0)
		ok = true
	default:
		return p.next(), true
	}
	p.isISO = true
	return token{}, ok
}

func (p *parser) readISOTime() bool {
	for i, maxValue := range [...]int{24, 59, 59} {
		if i > 0 {
			if !p.lookahead.is(":") {
				return i == 2 // only the seconds are optional
			}
			p.next()
		}
		if !p.lookahead.hasDigits(2, 0, maxValue) {
			return false
		}
		p.addTimePart(p.next().value)
	}
	if !p.lookahead.is(".") {
		return true
	}
	p.next()
	fraction := p.next()
	if fraction.kind != numberToken || p.timeParts[0] == 24 && fraction.value != 0 {
		return false
	}
	return p.addTimePart(fraction.milliseconds())
}

func (p *parser) readISOZone() bool {
	switch {
	case p.lookahead.isLetter('z'):
		p.next()
		p.setZone(0)
	case p.lookahead.isSign():
		p.zoneSign = getSign(p.next())
		hours := p.next()
		if hours.hasDigits(4, 0, 2359) {
			p.zoneHours = hours.value / 100
			p.zoneMinutes = hours.value % 100
			return p.zoneMinutes < 60
		}
		if !hours.hasDigits(2, 0, 23) || !p.lookahead.is(":") {
			return false
		}
		p.next()
		if !p.lookahead.hasDigits(2, 0, 59) {
			return false
		}
		p.zoneHours = hours.value
		p.zoneMinutes = p.next().value
	}
	return true
}

// readLegacy parses the rest of the input, starting with t. Unknown words are allowed only before the first number.
func (p *parser) readLegacy(t token) bool {
	sawNumber := p.dateCount > 0
	for ok := true; t.kind != endToken; t = p.next() {
		isUTC := p.zoneHours == 0 && p.zoneMinutes == 0
		switch {
		case t.kind == numberToken:
			ok = p.readNumber(t.value)
			sawNumber = true
		case t.kind == wordToken:
			ok = p.readWord(strings.ToLower(t.text), sawNumber)
		case t.isSign() && (isUTC || p.timeCount > 0):
			ok = p.readOffset(getSign(t))
			sawNumber = true
		case t.isSign() || t.is(")"):
			ok = !sawNumber
		}
		if !ok {
			return false
		}
	}
	return true
}

func (p *parser) readNumber(n int) bool {
	if p.lookahead.is(":") {
		p.next()
		if !p.lookahead.is(":") {
			p.skip(".")
			return p.addTimePart(n)
		}
		p.next()
		if p.timeCount != 0 {
			return false
		}
		p.addTimePart(n) // "n::" is n hours and 0 minutes
		return p.addTimePart(0)
	}
	hasDot := p.lookahead.is(".")
	p.skip(".")
	switch {
	case hasDot && p.isValidTimePart(n):
		p.addTimePart(n)
		fraction := p.next()
		p.addLastTimePart(fraction.milliseconds())
		return fraction.kind == numberToken
	case p.zoneHours != unset && p.zoneMinutes == unset && n < 60:
		p.zoneMinutes = n
		return true
	case p.isValidTimePart(n):
		p.addLastTimePart(n)
		return p.lookahead.kind == endToken || p.lookahead.kind == spaceToken || p.lookahead.isLetter('z') || p.lookahead.isSign()
	}
	p.skip("-")
	return p.addDatePart(n)
}

var monthNames = []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}

func (p *parser) readWord(word string, sawNumber bool) bool {
	month := slices.Index(monthNames, word[:min(3, len(word))])
	hours, isZone := lookUpZoneOffset(word)
	switch {
	case word == "am" && p.timeCount > 0:
		p.meridiemHours = 0
	case word == "pm" && p.timeCount > 0:
		p.meridiemHours = 12
	case month >= 0:
		p.namedMonth = month + 1
		p.skip("-")
	case isZone && sawNumber:
		p.setZone(hours)
	default:
		return !sawNumber && p.lookahead.kind != numberToken
	}
	return true
}

func lookUpZoneOffset(word string) (hours int, ok bool) {
	switch word {
	case "z", "ut", "utc", "gmt":
		return 0, true
	case "edt":
		return -4, true
	case "est", "cdt":
		return -5, true
	case "cst", "mdt":
		return -6, true
	case "mst", "pdt":
		return -7, true
	case "pst":
		return -8, true
	}
	return 0, false
}

// readOffset reads what follows the sign of +1, +0130 or +01:30.
func (p *parser) readOffset(sign int) bool {
	var digits token
	if p.lookahead.kind == numberToken {
		digits = p.next()
	}
	p.zoneSign = sign
	switch count := len(digits.text); {
	case p.lookahead.is(":"):
		p.zoneHours = digits.value
		p.zoneMinutes = unset
	case count == 1 || count == 2:
		p.zoneHours = digits.value
		p.zoneMinutes = 0
	case count == 3 || count == 4:
		p.zoneHours = digits.value / 100
		p.zoneMinutes = digits.value % 100
	default:
		return false
	}
	return true
}

// resolveFields decides which number is the year, the month and the day, and checks the ranges.
func (p *parser) resolveFields() (f Fields, ok bool) {
	if p.dateCount == 0 {
		return f, false
	}
	for i := p.dateCount; i < len(p.dateParts); i++ {
		p.dateParts[i] = 1
	}
	var year, month, day int
	yearFirst := p.isISO || p.dateParts[0] < 1 || p.dateParts[0] > 31
	switch {
	case p.namedMonth == 0 && yearFirst:
		year = p.dateParts[0]
		month = p.dateParts[1]
		day = p.dateParts[2]
	case p.namedMonth == 0:
		month = p.dateParts[0]
		day = p.dateParts[1]
		year = p.dateParts[2]
	case yearFirst:
		year = p.dateParts[0]
		month = p.namedMonth
		day = p.dateParts[1]
	default:
		day = p.dateParts[0]
		month = p.namedMonth
		year = p.dateParts[1]
	}
	if !p.isISO && 0 <= year && year < 100 {
		year = 1950 + (year+50)%100
	}

	hour := p.timeParts[0]
	minute := p.timeParts[1]
	second := p.timeParts[2]
	milli := p.timeParts[3]
	if p.meridiemHours != unset {
		if hour > 12 {
			return f, false
		}
		hour = hour%12 + p.meridiemHours
	}
	ok = 1 <= month && month <= 12 && 1 <= day && day <= 31 &&
		(hour < 24 && minute < 60 && second < 60 && milli < 1000 || hour == 24 && minute+second+milli == 0)
	return Fields{float64(year), float64(month - 1), float64(day), float64(hour), float64(minute), float64(second), float64(milli)}, ok
}
