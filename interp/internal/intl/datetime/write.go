package datetime

import (
	"cmp"
	"strconv"
	"time"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// A zonedTime is an instant in a time zone.
type zonedTime struct {
	zone    *Zone
	instant time.Time // in the zone's location
	wall    time.Time // the wall-clock time as UTC, which avoids an offset lookup for each field
}

func (z *Zone) newZonedTime(instant time.Time) zonedTime {
	instant = instant.In(z.location)
	_, offset := instant.Zone()
	return zonedTime{z, instant, instant.UTC().Add(time.Duration(offset) * time.Second)}
}

// Write appends instant to out, formatted in the time zone z.
func (f *Format) Write(out *parts.Buffer, instant time.Time, z *Zone) {
	m := z.newZonedTime(instant)
	for _, t := range f.pattern {
		f.writeToken(out, t, &m)
	}
}

func (f *Format) writeToken(out *parts.Buffer, t token, m *zonedTime) {
	switch {
	case t.letter == 0:
		out.Add(parts.Literal, t.text)
	case t.field() == zone:
		out.Add(fieldNames[zone], m.zone.formatName(f.locale, t, m.instant))
	case t.isNumeric():
		writePadded(out, fieldNames[t.field()], getNumericValue(t, m.wall), t.length)
	default:
		out.Add(fieldNames[t.field()], f.getFieldText(t, m.wall))
	}
}

// getEra returns 0 for years before 1 (BC), and 1 otherwise (AD).
func getEra(wall time.Time) int { return min(max(wall.Year(), 0), 1) }

func writePadded(out *parts.Buffer, kind string, n, width int) {
	digits := strconv.Itoa(n)
	for range width - len(digits) {
		out.Add(kind, "0")
	}
	out.Add(kind, digits)
}

func getNumericValue(t token, wall time.Time) int {
	switch t.letter {
	case 'y':
		inEra := max(wall.Year(), 1-wall.Year())
		if t.length == 2 {
			return inEra % 100
		}
		return inEra
	case 'M', 'L':
		return int(wall.Month())
	case 'd':
		return wall.Day()
	case 'H':
		return wall.Hour()
	case 'k':
		return cmp.Or(wall.Hour(), 24)
	case 'K':
		return wall.Hour() % 12
	case 'h':
		return cmp.Or(wall.Hour()%12, 12)
	case 'm':
		return wall.Minute()
	case 's':
		return wall.Second()
	}
	return wall.Nanosecond() / [...]int{1e8, 1e7, 1e6}[t.length-1]
}

func (t token) width() cldr.Width {
	switch t.length {
	case 4:
		return cldr.Long
	case 5:
		return cldr.Narrow
	}
	return cldr.Short
}

func (f *Format) getFieldText(t token, wall time.Time) string {
	dates := &f.locale.Dates
	width := t.width()
	switch t.letter {
	case 'G':
		return dates.Eras[width][getEra(wall)]
	case 'M':
		return dates.Months[width][wall.Month()-1]
	case 'L':
		return dates.LoneMonths[width][wall.Month()-1]
	case 'E':
		return dates.Weekdays[width][wall.Weekday()]
	case 'c':
		return dates.LoneWeekdays[width][wall.Weekday()]
	}
	periods := dates.Periods[width]
	amOrPM := periods[[...]string{"am", "pm"}[wall.Hour()/12]]
	if t.letter == 'a' {
		return amOrPM
	}
	// Use "noon" if every time field that the pattern displays matches 12:00:00.
	if dates.HasNoon && wall.Hour() == 12 && periods["noon"] != "" &&
		(f.fields[minute].letter == 0 || wall.Minute() == 0) && (f.fields[second].letter == 0 || wall.Second() == 0) {
		return periods["noon"]
	}
	return cmp.Or(periods[dates.PeriodByHour[wall.Hour()]], amOrPM)
}
