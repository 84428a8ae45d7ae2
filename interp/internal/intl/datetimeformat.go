package intl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/datetime"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

type dateTimeFormat struct {
	*datetime.Format
	locale      *locale
	zone        *datetime.Zone
	options     datetime.Options
	hour12Unset bool
}

// A defaultFieldsMode selects the fields that are displayed when the options request none.
type defaultFieldsMode int

const (
	defaultToDate        defaultFieldsMode = iota // Intl.DateTimeFormat
	defaultToDateAndTime                          // toLocaleString
	dateRequired                                  // toLocaleDateString
	timeRequired                                  // toLocaleTimeString
)

func addDateTimeFormat(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "DateTimeFormat", func(l *locale, o optionReader) dateTimeFormat {
		return newDateTimeFormat(l, o, defaultToDate)
	}, r.resolveDateTimeOptions)
	c.defineBoundMethod("format", 1, func(f dateTimeFormat, call goja.FunctionCall) goja.Value {
		return r.newDateString(r.writeDate(f, r.readTimeArgument(call.Argument(0))))
	})
	c.defineMethod("formatToParts", 1, func(f dateTimeFormat, call goja.FunctionCall) goja.Value {
		return r.newPartsArray(r.writeDate(f, r.readTimeArgument(call.Argument(0))))
	})
	c.defineRangeMethod("formatRange", func(f dateTimeFormat, start, end goja.Value) goja.Value {
		out, isRange := r.writeDateRange(f, start, end)
		if !isRange {
			return r.newDateString(out)
		}
		return r.newString(out)
	})
	c.defineRangeMethod("formatRangeToParts", func(f dateTimeFormat, start, end goja.Value) goja.Value {
		out, _ := r.writeDateRange(f, start, end)
		return r.newPartsArray(out)
	})
}

func (r *realm) readTimeArgument(value goja.Value) time.Time {
	if goja.IsUndefined(value) {
		value = r.invokeMethod(r.vm.Get("Date"), "now")
	}
	ms := value.ToFloat()
	if !(math.Abs(ms) <= 8.64e15) {
		panic(r.newRangeError("Invalid time value; pass a valid Date, or milliseconds"))
	}
	return time.UnixMilli(int64(ms))
}

func (r *realm) writeDate(f dateTimeFormat, instant time.Time) *parts.Buffer {
	out := r.resetBuffer()
	f.Write(out, instant, f.zone)
	return out
}

// writeDateRange formats the range from start to end. If f displays no field in which they differ, it formats only
// start, and isRange is false.
func (r *realm) writeDateRange(f dateTimeFormat, start, end goja.Value) (out *parts.Buffer, isRange bool) {
	from := r.readTimeArgument(start)
	to := r.readTimeArgument(end)
	out = r.resetBuffer()
	isRange = f.WriteRange(out, from, to, f.zone)
	if !isRange {
		out.Source = parts.Shared
		f.Write(out, from, f.zone)
	}
	return out, isRange
}

// newDateString replaces U+202F (narrow no-break space) with a space. Node.js outputs U+202F only in parts and
// ranges.
func (r *realm) newDateString(formatted *parts.Buffer) goja.Value {
	return r.texts.New(strings.ReplaceAll(formatted.String(), "\u202f", " "))
}

func newDateTimeFormat(l *locale, o optionReader, mode defaultFieldsMode) dateTimeFormat {
	f := dateTimeFormat{locale: l}
	o.requireValue("calendar", "gregory")
	o.requireValue("numberingSystem", "latn")
	hour12 := o.get("hour12")
	f.options.HourCycle = o.getEnum("hourCycle", l.keywords["hc"], "h11", "h12", "h23", "h24")
	f.hour12Unset = hour12 == nil
	switch {
	case f.hour12Unset:
		f.options.HourCycle = cmp.Or(f.options.HourCycle, l.loadData().Dates.HourCycle)
	case !hour12.ToBoolean():
		f.options.HourCycle = "h23"
	case strings.HasSuffix(l.tag, "-JP"):
		f.options.HourCycle = "h11"
	default:
		f.options.HourCycle = "h12"
	}
	f.zone = o.readZone()
	o.readComponents(&f.options, mode)
	// If the tag's hc keyword matches the 12- or 24-hour format in use, it decides whether hours start at 0 or 1.
	if tagCycle := l.keywords["hc"]; f.options.HourByDefault && tagCycle != "" && isHour12(tagCycle) == isHour12(f.options.HourCycle) {
		f.options.HourCycle = tagCycle
		f.options.HourByDefault = false
	}
	f.Format = o.dateFormats.getOrBuild(formatKey[datetime.Options]{l, f.options}, func() *datetime.Format { return datetime.New(l.loadData(), f.options) })
	return f
}

func isHour12(cycle string) bool { return cycle == "h11" || cycle == "h12" }

func (o optionReader) readZone() *datetime.Zone {
	name, set := o.getString("timeZone")
	if !set {
		return o.getLocalZone()
	}
	return o.zones.getOrBuild(name, func() *datetime.Zone {
		zone, ok := datetime.LoadZone(name)
		if !ok {
			panic(o.newRangeError(`Invalid time zone specified: %s; use a name such as "America/New_York", or an offset such as "+05:30"`, quoteTruncated(name)))
		}
		return zone
	})
}

func (r *realm) getLocalZone() *datetime.Zone {
	if r.localZone == nil {
		r.localZone = datetime.LocalZone()
	}
	return r.localZone
}

func (o optionReader) readComponents(d *datetime.Options, mode defaultFieldsMode) {
	requested := &d.Components
	for i := range datetime.Components {
		if c := &datetime.Components[i]; i != datetime.FractionalSecondDigits {
			requested[i] = o.getEnum(c.Name, "", c.Values...)
		} else if digits := o.getInt(c.Name, 1, 3, 0); digits > 0 {
			requested[i] = strconv.Itoa(digits)
		}
	}
	if name := requested[datetime.TimeZoneName]; strings.HasSuffix(name, "Generic") {
		panic(o.newUnsupportedError("timeZoneName "+quoteTruncated(name), `use "short", "long", "shortOffset" or "longOffset"`))
	}

	isSet := func(value string) bool { return value != "" }
	d.DateStyle = o.getEnum("dateStyle", "", datetime.Styles...)
	d.TimeStyle = o.getEnum("timeStyle", "", datetime.Styles...)
	if d.DateStyle != "" || d.TimeStyle != "" {
		switch first := slices.IndexFunc(requested[:], isSet); {
		case first >= 0:
			panic(o.vm.NewTypeError("Can't set option %s when dateStyle or timeStyle is used; use styles or components, not both", datetime.Components[first].Name))
		case mode == dateRequired && d.TimeStyle != "":
			panic(o.vm.NewTypeError("Invalid option : timeStyle; use toLocaleString"))
		case mode == timeRequired && d.DateStyle != "":
			panic(o.vm.NewTypeError("Invalid option : dateStyle; use toLocaleString"))
		}
		return
	}

	hasDate := isSet(requested[datetime.Weekday]) || slices.ContainsFunc(requested[datetime.Year:datetime.DayPeriod], isSet)
	hasTime := slices.ContainsFunc(requested[datetime.DayPeriod:datetime.TimeZoneName], isSet)
	if hasDate && mode != timeRequired || hasTime && mode != dateRequired {
		return
	}
	if mode != timeRequired {
		requested[datetime.Year] = "numeric"
		requested[datetime.Month] = "numeric"
		requested[datetime.Day] = "numeric"
	}
	if mode == timeRequired || mode == defaultToDateAndTime {
		requested[datetime.Hour] = "numeric"
		requested[datetime.Minute] = "numeric"
		requested[datetime.Second] = "numeric"
		d.HourByDefault = true
	}
}

func (r *realm) resolveDateTimeOptions(f dateTimeFormat) *goja.Object {
	o := f.options
	tagCycle := ""
	if f.hour12Unset {
		tagCycle = o.HourCycle
	}
	resolved := r.newObject("locale", f.locale.formatResolvedTag("ca", "gregory", "hc", tagCycle, "nu", "latn"),
		"calendar", "gregory", "numberingSystem", "latn", "timeZone", f.zone.ID)
	if o.TimeStyle != "" || o.Components[datetime.Hour] != "" {
		r.addProperties(resolved, "hourCycle", o.HourCycle, "hour12", isHour12(o.HourCycle))
	}
	if o.DateStyle != "" {
		r.addProperties(resolved, "dateStyle", o.DateStyle)
	}
	if o.TimeStyle != "" {
		r.addProperties(resolved, "timeStyle", o.TimeStyle)
	}
	if o.DateStyle != "" || o.TimeStyle != "" {
		return resolved
	}
	for name, value := range f.ResolvedComponents() {
		if digits, err := strconv.Atoi(value); err == nil {
			r.addProperties(resolved, name, digits)
		} else {
			r.addProperties(resolved, name, value)
		}
	}
	return resolved
}
