package intl

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/number"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

type relativeTimeFormat struct {
	locale         *locale
	style, numeric string
	numberFormat   *number.Format
}

var timeUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}

func addRelativeTimeFormat(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "RelativeTimeFormat", newRelativeTimeFormat, func(f relativeTimeFormat) *goja.Object {
		return r.newObject("locale", f.locale.formatResolvedTag("nu", "latn"), "style", f.style, "numeric", f.numeric, "numberingSystem", "latn")
	})
	c.defineMethod("format", 2, func(f relativeTimeFormat, call goja.FunctionCall) goja.Value {
		out, _ := r.writeRelativeTime(f, call)
		return r.newString(out)
	})
	c.defineMethod("formatToParts", 2, func(f relativeTimeFormat, call goja.FunctionCall) goja.Value {
		out, unit := r.writeRelativeTime(f, call)
		return r.newPartsArray(out, "unit", unit)
	})
}

func newRelativeTimeFormat(l *locale, o optionReader) relativeTimeFormat {
	o.requireValue("numberingSystem", "latn")
	amount := number.DefaultOptions()
	amount.Mode = "halfEven"
	return relativeTimeFormat{
		l, o.getEnum("style", "long", "long", "short", "narrow"), o.getEnum("numeric", "always", "always", "auto"), number.New(l.loadData(), amount),
	}
}

func (r *realm) writeRelativeTime(f relativeTimeFormat, call goja.FunctionCall) (out *parts.Buffer, unit string) {
	value := call.Argument(0).ToFloat()
	unitArgument := r.toString(call.Argument(1))
	if math.IsNaN(value) || math.IsInf(value, 0) {
		panic(r.newRangeError("Value need to be finite number for Intl.RelativeTimeFormat.prototype.format()"))
	}
	unit = strings.TrimSuffix(unitArgument, "s")
	if !slices.Contains(timeUnits, unit) {
		panic(r.newRangeError("Invalid unit argument %s; use %s", quoteTruncated(unitArgument), formatChoices(timeUnits)))
	}
	data := f.locale.loadData()
	texts := data.Relative[strings.TrimSuffix(unit+"-"+f.style, "-long")]
	out = r.resetBuffer()
	if hundredths := math.Round(value * 100); f.numeric == "auto" && math.Abs(hundredths) <= 200 && int(hundredths)%100 == 0 {
		if word, ok := texts.Words[strconv.Itoa(int(hundredths)/100)]; ok {
			out.Add(parts.Literal, word)
			return out, unit
		}
	}
	forms := texts.Future
	amount := number.FromFloat(math.Abs(value))
	if math.Signbit(value) {
		forms = texts.Past
	}
	before, after, hasPlaceholder := strings.Cut(forms.Select(f.numberFormat.PluralCategory(data.Cardinal, amount)), "{0}")
	out.Add(parts.Literal, before)
	if hasPlaceholder {
		f.numberFormat.Write(out, amount)
	}
	out.Add(parts.Literal, after)
	return out, unit
}
