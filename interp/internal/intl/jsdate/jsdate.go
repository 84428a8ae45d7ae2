// Package jsdate implements the parts of Date in which goja differs from Node.js: parsing (parse.go and scan.go),
// and converting a local time to an instant around offset transitions (jsdate.go).
//
// A time value is a number of milliseconds since the Unix epoch. NaN is an invalid date.
package jsdate

import (
	"math"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	maxTime       = 8.64e15
)

// Fields has a year, a 0-based month, a 1-based day, hours, minutes, seconds and milliseconds. Each may be outside
// its normal range.
type Fields [7]float64

// Indexes into Fields.
const (
	Year = iota
	Month
	Day
	Hours
	Minutes
	Seconds
	Milliseconds
)

// FieldsOf returns the wall-clock fields of t in its location.
func FieldsOf(t time.Time) Fields {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Fields{
		float64(year), float64(month - 1), float64(day), float64(hour), float64(minute), float64(second), float64(t.Nanosecond() / 1e6),
	}
}

// In returns the time value of the wall-clock time f in zone. A time that a transition skips or repeats is
// interpreted with the offset from before the transition.
func (f Fields) In(zone *time.Location) float64 {
	wall := f.toUTCMilliseconds()
	if !(math.Abs(wall) <= maxTime+secondsPerDay*1000) {
		return math.NaN()
	}
	seconds := int64(math.Floor(wall / 1000))
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(zone).Zone()
		return int64(offset)
	}
	offset := offsetAt(seconds - secondsPerDay)
	if after := offsetAt(seconds - offset); after != offset && offsetAt(seconds-after) == after {
		offset = after
	}
	return timeClip(wall - float64(offset)*1000)
}

// toUTCMilliseconds interprets f as UTC. It does not apply timeClip.
func (f Fields) toUTCMilliseconds() float64 {
	for i := range f {
		f[i] = math.Trunc(f[i])
	}
	if !(math.Abs(f[Year]) <= 1e6 && math.Abs(f[Month]) <= 1e7) {
		return math.NaN()
	}
	first := time.Date(int(f[Year]), time.Month(f[Month]+1), 1, 0, 0, 0, 0, time.UTC)
	days := float64(first.Unix()/secondsPerDay) + f[Day] - 1
	return days*secondsPerDay*1000 + (f[Hours]*3600e3 + f[Minutes]*60e3 + f[Seconds]*1000 + f[Milliseconds])
}

func timeClip(ms float64) float64 {
	if math.Abs(ms) > maxTime {
		return math.NaN()
	}
	return ms
}
