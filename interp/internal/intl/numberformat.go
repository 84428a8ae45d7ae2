package intl

import (
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/number"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

type numberFormat struct {
	*number.Format
	locale *locale
}

func addNumberFormat(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "NumberFormat", newNumberFormat, r.resolveNumberOptions)
	c.defineBoundMethod("format", 1, func(f numberFormat, call goja.FunctionCall) goja.Value {
		return r.newString(r.writeNumber(f, call.Argument(0)))
	})
	c.defineMethod("formatToParts", 1, func(f numberFormat, call goja.FunctionCall) goja.Value {
		return r.newPartsArray(r.writeNumber(f, call.Argument(0)))
	})
	c.defineRangeMethod("formatRange", func(f numberFormat, start, end goja.Value) goja.Value {
		return r.newString(r.writeNumberRange(f, start, end))
	})
	c.defineRangeMethod("formatRangeToParts", func(f numberFormat, start, end goja.Value) goja.Value {
		return r.newPartsArray(r.writeNumberRange(f, start, end))
	})
}

// numberToLocaleString creates toLocaleString for typeName, which is "Number" or "BigInt".
func numberToLocaleString(typeName string) methodFactory {
	return func(r *realm, original gojaunsafe.Function) gojaunsafe.Function {
		getFormat := cacheDefaultState(r, typeName+".prototype.toLocaleString", newNumberFormat)
		return func(call goja.FunctionCall) goja.Value {
			value := call.This
			if typeName != "Number" || !goja.IsNumber(value) {
				value = original(goja.FunctionCall{This: value}) // validates the receiver and converts it to a decimal string
			}
			return r.newString(r.writeNumber(getFormat(call.Argument(0), call.Argument(1)), value))
		}
	}
}

func (r *realm) writeNumber(f numberFormat, value goja.Value) *parts.Buffer {
	d := toDecimal(value)
	out := r.resetBuffer()
	f.Write(out, d)
	return out
}

func (r *realm) writeNumberRange(f numberFormat, start, end goja.Value) *parts.Buffer {
	from := r.requireNotNaN(toDecimal(start))
	to := r.requireNotNaN(toDecimal(end))
	out := r.resetBuffer()
	f.WriteRange(out, from, to)
	return out
}

func (r *realm) requireNotNaN(d number.Decimal) number.Decimal {
	if d.IsNaN() {
		panic(r.newRangeError("A range cannot start or end at NaN; pass two numbers"))
	}
	return d
}

// toDecimal converts value to a Decimal. A BigInt or a string is converted without loss of precision.
func toDecimal(value goja.Value) number.Decimal {
	if goja.IsBigInt(value) {
		d, _ := number.Parse(value.String())
		return d
	}
	f := value.ToFloat()
	if goja.IsString(value) {
		// A short string such as "1e999999999" would expand to an unbounded number of digits, so use f for it.
		text := strings.TrimSpace(value.String())
		exponentOutOfRange := (f == 0 || math.IsInf(f, 0)) && strings.ContainsAny(text, "eE")
		if d, ok := number.Parse(text); ok && !exponentOutOfRange {
			return d
		}
	}
	return number.FromFloat(f)
}

func newNumberFormat(l *locale, o optionReader) numberFormat {
	n := number.DefaultOptions()
	if o.object != nil {
		o.readNumber(&n)
	}
	return numberFormat{o.numberFormats.getOrBuild(formatKey[number.Options]{l, n}, func() *number.Format { return number.New(l.loadData(), n) }), l}
}

func (o optionReader) readNumber(n *number.Options) {
	o.requireValue("numberingSystem", "latn")
	o.readStyle(n)
	n.Notation = o.getEnum("notation", n.Notation, "standard", "scientific", "engineering", "compact")
	compact := n.Notation == "compact"
	switch n.Style {
	case "currency":
		n.MinFraction = cldr.CurrencyDigits(n.Currency)
		n.MaxFraction = n.MinFraction
	case "percent":
		n.MaxFraction = 0
	}
	o.readDigits(&n.Digits, compact)
	compactDisplay := o.getEnum("compactDisplay", "short", "short", "long") // validated even if unused
	if compact {
		n.CompactDisplay = compactDisplay
		n.Grouping = "min2"
	}
	switch value := o.get("useGrouping"); {
	case value == nil:
	case !value.ToBoolean():
		n.Grouping = ""
	case value.StrictEquals(o.vm.ToValue(true)):
		n.Grouping = "always"
	case value.String() != "true" && value.String() != "false":
		n.Grouping = o.getEnum("useGrouping", "", "always", "auto", "min2")
	}
	n.SignDisplay = o.getEnum("signDisplay", n.SignDisplay, "auto", "never", "always", "exceptZero", "negative")
	if n.SignDisplay == "never" && n.Style == "currency" {
		n.CurrencySign = "standard"
	}
}

func (o optionReader) readStyle(n *number.Options) {
	n.Style = o.getEnum("style", n.Style, "decimal", "percent", "currency", "unit")
	currency, set := o.getString("currency")
	if set {
		currency = o.parseCurrencyCode(currency)
	} else if n.Style == "currency" {
		panic(o.vm.NewTypeError(`Currency code is required with currency style; add an option such as currency: "USD"`))
	}
	display := o.getEnum("currencyDisplay", "symbol", "code", "symbol", "narrowSymbol", "name")
	sign := o.getEnum("currencySign", "standard", "standard", "accounting")
	if n.Style == "currency" {
		n.Currency = currency
		n.CurrencyDisplay = display
		n.CurrencySign = sign
	}
	unit, set := o.getString("unit")
	if set && !number.IsUnit(unit) {
		panic(o.newRangeError(`Invalid unit argument %s; use a singular such as "megabyte" or "kilometer-per-hour", from Intl.supportedValuesOf("unit")`, quoteTruncated(unit)))
	} else if !set && n.Style == "unit" {
		panic(o.vm.NewTypeError(`Unit is required with unit style; add an option such as unit: "kilometer"`))
	}
	unitDisplay := o.getEnum("unitDisplay", "short", "short", "narrow", "long")
	if n.Style == "unit" {
		n.Unit = unit
		n.UnitDisplay = unitDisplay
	}
}

func (r *realm) parseCurrencyCode(text string) string {
	if !isLetters(text, 3) {
		panic(r.newRangeError(`Invalid currency code %s; use three letters, such as "USD"`, quoteTruncated(text)))
	}
	return strings.ToUpper(text)
}

// isLetters reports whether text consists of exactly count ASCII letters.
func isLetters(text string, count int) bool {
	return len(text) == count && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") == ""
}

// readDigits implements SetNumberFormatDigitOptions from ECMA-402. On entry, d contains the defaults.
func (o optionReader) readDigits(d *number.Digits, compact bool) {
	const unset = -1
	d.MinInteger = o.getInt("minimumIntegerDigits", 1, 21, 1)
	d.Increment = o.getInt("roundingIncrement", 1, 5000, 1)
	if !slices.Contains([]int{1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000}, d.Increment) {
		panic(o.newRangeError("roundingIncrement value is out of range; use 1, 2, 5 or 25 times a power of ten"))
	}
	d.Mode = o.getEnum("roundingMode", d.Mode, "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven")
	d.Priority = o.getEnum("roundingPriority", d.Priority, "auto", "morePrecision", "lessPrecision")
	d.StripIfInteger = o.getEnum("trailingZeroDisplay", "auto", "auto", "stripIfInteger") != "auto"

	significant := o.get("minimumSignificantDigits") != nil || o.get("maximumSignificantDigits") != nil
	if significant || d.Priority != "auto" {
		d.MinSignificant = o.getInt("minimumSignificantDigits", 1, 21, 1)
		d.MaxSignificant = o.getInt("maximumSignificantDigits", d.MinSignificant, 21, 21)
	}
	if !significant || d.Priority != "auto" {
		minDigits := o.getInt("minimumFractionDigits", 0, 100, unset)
		maxDigits := o.getInt("maximumFractionDigits", 0, 100, unset)
		switch {
		case minDigits == unset && maxDigits == unset:
			if compact && d.Priority == "auto" {
				d.MinFraction = 0
				d.MaxFraction = 0
				d.MinSignificant = 1
				d.MaxSignificant = 2
				d.Priority = "morePrecision"
			}
		case minDigits == unset:
			d.MinFraction = min(d.MinFraction, maxDigits)
			d.MaxFraction = maxDigits
		case maxDigits == unset:
			d.MinFraction = minDigits
			d.MaxFraction = max(d.MaxFraction, minDigits)
		case minDigits > maxDigits:
			panic(o.newRangeError("maximumFractionDigits value is out of range; it is below minimumFractionDigits"))
		default:
			d.MinFraction = minDigits
			d.MaxFraction = maxDigits
		}
	}
	switch {
	case d.Increment == 1:
	case d.MaxSignificant != 0:
		panic(o.vm.NewTypeError("roundingIncrement needs rounding by fraction digits alone"))
	case d.MinFraction != d.MaxFraction:
		panic(o.newRangeError("maximumFractionDigits value is out of range; with roundingIncrement it must equal minimumFractionDigits"))
	}
}

func (r *realm) resolveNumberOptions(f numberFormat) *goja.Object {
	resolved := r.newObject("locale", f.locale.formatResolvedTag("nu", "latn"), "numberingSystem", "latn", "style", f.Style)
	switch f.Style {
	case "currency":
		r.addProperties(resolved, "currency", f.Currency, "currencyDisplay", f.CurrencyDisplay, "currencySign", f.CurrencySign)
	case "unit":
		r.addProperties(resolved, "unit", f.Unit, "unitDisplay", f.UnitDisplay)
	}
	r.addDigitOptions(resolved, f.Digits)
	var grouping any = f.Grouping
	if f.Grouping == "" {
		grouping = false
	}
	r.addProperties(resolved, "useGrouping", grouping, "notation", f.Notation)
	if f.CompactDisplay != "" {
		r.addProperties(resolved, "compactDisplay", f.CompactDisplay)
	}
	return r.addRoundingOptions(r.addProperties(resolved, "signDisplay", f.SignDisplay), f.Digits)
}

func (r *realm) addDigitOptions(resolved *goja.Object, d number.Digits) {
	r.addProperties(resolved, "minimumIntegerDigits", d.MinInteger)
	if d.MaxSignificant == 0 || d.Priority != "auto" {
		r.addProperties(resolved, "minimumFractionDigits", d.MinFraction, "maximumFractionDigits", d.MaxFraction)
	}
	if d.MaxSignificant != 0 {
		r.addProperties(resolved, "minimumSignificantDigits", d.MinSignificant, "maximumSignificantDigits", d.MaxSignificant)
	}
}

func (r *realm) addRoundingOptions(resolved *goja.Object, d number.Digits) *goja.Object {
	trailingZeroDisplay := "auto"
	if d.StripIfInteger {
		trailingZeroDisplay = "stripIfInteger"
		d.Priority = "auto" // Node.js always reports "auto" with stripIfInteger
	}
	return r.addProperties(resolved, "roundingIncrement", d.Increment, "roundingMode", d.Mode, "roundingPriority", d.Priority, "trailingZeroDisplay", trailingZeroDisplay)
}
