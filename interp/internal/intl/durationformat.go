package intl

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/number"
)

var durationUnits = [...]string{"years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"}

// Indexes into durationUnits.
const hoursIndex, minutesIndex, secondsIndex = 4, 5, 6

type durationFormat struct {
	locale           *locale
	style            string
	units            [len(durationUnits)]struct{ style, display string }
	fractionalDigits int // -1 for as many digits as are needed
}

// A duration has an integer amount for each unit. All amounts have the same sign.
type duration struct {
	amounts  [len(durationUnits)]float64 // absolute values
	negative bool
}

func addDurationFormat(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "DurationFormat", newDurationFormat, func(f *durationFormat) *goja.Object {
		resolved := r.newObject("locale", f.locale.formatResolvedTag("nu", "latn"), "numberingSystem", "latn", "style", f.style)
		for i, unit := range f.units {
			r.addProperties(resolved, durationUnits[i], unit.style, durationUnits[i]+"Display", unit.display)
		}
		if f.fractionalDigits >= 0 {
			r.addProperties(resolved, "fractionalDigits", f.fractionalDigits)
		}
		return resolved
	})
	c.defineMethod("format", 1, func(f *durationFormat, call goja.FunctionCall) goja.Value {
		w := durationWriter{realm: r, durationFormat: f, duration: r.readDuration(call.Argument(0))}
		var text goja.StringBuilder
		list := listFormat{f.locale, "unit", strings.Replace(f.style, "digital", "short", 1)}
		r.writeList(list, r.newStringArray(w.formatElements()), func(_ string, value goja.String) { text.WriteString(value) })
		return text.String()
	})
	c.defineMethod("formatToParts", 1, func(*durationFormat, goja.FunctionCall) goja.Value {
		panic(r.newUnsupportedError("Intl.DurationFormat's formatToParts", "use format"))
	})
}

func isNumeric(style string) bool { return style == "numeric" || style == "2-digit" }

// newDurationFormat implements GetDurationUnitOptions from ECMA-402. A numeric unit smaller than a second is
// displayed as a fraction of the preceding unit.
func newDurationFormat(l *locale, o optionReader) *durationFormat {
	o.requireValue("numberingSystem", "latn")
	f := &durationFormat{locale: l, style: o.getEnum("style", "short", "long", "short", "narrow", "digital")}
	afterNumeric := false
	for i, name := range durationUnits {
		isClockUnit := hoursIndex <= i && i <= secondsIndex
		styles := []string{"long", "short", "narrow"}
		if i >= hoursIndex {
			styles = append(styles, "numeric")
		}
		if isClockUnit {
			styles = append(styles, "2-digit")
		}
		style := o.getEnum(name, "", styles...)
		display := "always"
		if style == "" {
			style = strings.Replace(f.style, "digital", "short", 1)
			if afterNumeric || f.style == "digital" && i >= hoursIndex {
				style = "numeric"
			}
			if !isClockUnit || style != "numeric" {
				display = "auto"
			}
		}
		isFraction := i > secondsIndex && style == "numeric"
		if isFraction {
			display = "auto"
		}
		display = o.getEnum(name+"Display", display, "auto", "always")
		switch {
		case isFraction && display == "always":
			panic(o.newRangeError(`%sDisplay cannot be "always" while %[1]s is numeric`, name))
		case afterNumeric && !isNumeric(style):
			panic(o.newRangeError("%s must be numeric, as the unit before it is", name))
		case afterNumeric && isClockUnit:
			style = "2-digit"
		}
		f.units[i].style = style
		f.units[i].display = display
		afterNumeric = isNumeric(style)
	}
	f.fractionalDigits = o.getInt("fractionalDigits", 0, 9, -1)
	return f
}

func (r *realm) readDuration(value goja.Value) (d duration) {
	const example = "pass an object such as {hours: 1, minutes: 30}"
	object, ok := value.(*goja.Object)
	if !ok && goja.IsString(value) {
		panic(r.newUnsupportedError("A duration as text", example))
	}
	hasUnit := false
	positive := false
	for i, name := range durationUnits {
		if field := (optionReader{object: object}).get(name); field != nil {
			amount := field.ToFloat()
			if amount != math.Trunc(amount) || math.IsInf(amount, 0) {
				panic(r.newRangeError("The %s of a duration must be an integer", name))
			}
			hasUnit = true
			positive = positive || amount > 0
			d.negative = d.negative || amount < 0
			d.amounts[i] = math.Abs(amount)
		}
	}
	if !hasUnit {
		panic(r.vm.NewTypeError("The duration has no unit; " + example))
	} else if positive && d.negative {
		panic(r.newRangeError("The units of a duration must all have the same sign"))
	}
	return d
}

// A durationWriter formats one duration. Only the first number has a sign.
type durationWriter struct {
	*realm
	*durationFormat
	duration
	signWritten bool
}

func (w *durationWriter) formatElements() (formatElements []string) {
	for i, unit := range w.units {
		if isNumeric(unit.style) {
			clock := w.formatClock(i)
			if i <= secondsIndex && clock != "" {
				formatElements = append(formatElements, clock)
			}
			break
		} else if w.isDisplayed(i) {
			formatElements = append(formatElements, w.formatUnit(i))
		}
	}
	return formatElements
}

// formatClock formats the units from index first to secondsIndex, as in 1:05:09.
func (w *durationWriter) formatClock(first int) string {
	var fields []string
	for i := first; i <= secondsIndex; i++ {
		if w.isDisplayed(i) || i == minutesIndex && fields != nil && w.isDisplayed(secondsIndex) {
			fields = append(fields, w.formatUnit(i))
		}
	}
	if slices.Contains([]string{"da", "fi", "id"}, getLanguage(w.locale.tag)) {
		return strings.Join(fields, ".")
	}
	return strings.Join(fields, ":")
}

func (w *durationWriter) hasFraction(i int) bool {
	return i >= secondsIndex && i+1 < len(w.units) && w.units[i+1].style == "numeric"
}

func (w *durationWriter) isDisplayed(i int) bool {
	return w.units[i].display == "always" || w.getAmount(i).Sign() != 0
}

func (w *durationWriter) getAmount(i int) *big.Rat {
	amount := new(big.Rat).SetFloat64(w.amounts[i])
	if w.hasFraction(i) {
		amount.Add(amount, new(big.Rat).Mul(w.getAmount(i+1), big.NewRat(1, 1000)))
	}
	return amount
}

func (w *durationWriter) formatUnit(i int) string {
	n := number.DefaultOptions()
	switch style := w.units[i].style; style {
	case "2-digit":
		n.MinInteger = 2
		n.Grouping = ""
	case "numeric":
		n.Grouping = ""
	default:
		n.Style = "unit"
		n.Unit = strings.TrimSuffix(durationUnits[i], "s")
		n.UnitDisplay = style
	}
	n.Mode = "trunc"
	n.MaxFraction = 9
	if w.fractionalDigits >= 0 && w.hasFraction(i) {
		n.MinFraction = w.fractionalDigits
		n.MaxFraction = w.fractionalDigits
	}
	digits := w.getAmount(i).FloatString(9)
	if w.negative && !w.signWritten {
		digits = "-" + digits
	}
	w.signWritten = true
	amount, _ := number.Parse(digits)
	out := w.resetBuffer()
	number.New(w.locale.loadData(), n).Write(out, amount)
	return out.String()
}
