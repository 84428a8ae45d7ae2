package datetime

import "strings"

// A token is one field of a pattern, such as MMM, or the text between fields.
type token struct {
	letter byte // 0 for text
	length int
	text   string
}

// A pattern is a date pattern of UTS #35, or a skeleton, which is one without text.
type pattern []token

func parsePattern(source string) pattern {
	var p pattern
	for source != "" {
		switch c := source[0]; {
		case c == '\'':
			var quoted string
			quoted, source, _ = strings.Cut(source[1:], "'")
			if quoted == "" || strings.HasPrefix(source, "'") {
				quoted += "'" // two quotes encode one literal quote
			}
			p = append(p, token{text: quoted})
		case isLetter(rune(c)):
			rest := strings.TrimLeft(source, source[:1])
			p = append(p, token{letter: c, length: len(source) - len(rest)})
			source = rest
		default:
			// A placeholder is a separate token, so that joinPatterns can find it.
			end := len("{0}")
			if c != '{' {
				end = strings.IndexFunc(source+"'", func(r rune) bool { return r == '\'' || r == '{' || isLetter(r) })
			}
			p = append(p, token{text: source[:end]})
			source = source[end:]
		}
	}
	return p
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// joinPatterns substitutes first and second for the placeholders {0} and {1} in template.
func joinPatterns(template string, first, second pattern) pattern {
	var joined pattern
	for _, t := range parsePattern(template) {
		switch t.text {
		case "{0}":
			joined = append(joined, first...)
		case "{1}":
			joined = append(joined, second...)
		default:
			joined = append(joined, t)
		}
	}
	return joined
}

// A field is a part of a date or time, independent of its pattern letter. Larger units have smaller values.
type field int

const (
	era field = iota
	year
	month
	weekday
	day
	period
	hour
	minute
	second
	fraction
	zone
	fieldCount
)

// fieldLetters has the canonical letter of each field.
const fieldLetters = "GyMEdaHmsSv"

// fieldNames has the type of each field in formatToParts.
var fieldNames = [fieldCount]string{
	"era", "year", "month", "weekday", "day", "dayPeriod", "hour", "minute", "second", "fractionalSecond", "timeZoneName",
}

func (t token) field() field {
	switch t.letter {
	case 'L':
		return month
	case 'c':
		return weekday
	case 'B':
		return period
	case 'h', 'k', 'K':
		return hour
	case 'z', 'O':
		return zone
	}
	return field(strings.IndexByte(fieldLetters, t.letter))
}

func (t token) isNumeric() bool {
	switch t.field() {
	case era, weekday, period, zone:
		return false
	case month:
		return t.length < 3
	}
	return true
}

// hourLetter returns the letter of an hour cycle.
func hourLetter(cycle string) byte {
	switch cycle {
	case "h11":
		return 'K'
	case "h12":
		return 'h'
	case "h24":
		return 'k'
	}
	return 'H'
}

func isTwelveHour(letter byte) bool { return letter == 'h' || letter == 'K' }
