package number

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// splitPattern splits pattern into its prefix, digit placeholders and suffix.
func splitPattern(pattern string) (prefix, digits, suffix string) {
	start := strings.IndexAny(pattern, "#0")
	if start < 0 {
		return pattern, "", ""
	}
	end := strings.LastIndexAny(pattern, "#0") + 1
	return pattern[:start], pattern[start:end], pattern[end:]
}

// selectSign returns the part type of the sign to display for d, or "" for no sign.
func (f *Format) selectSign(d Decimal) string {
	signless := d.isZero() || d.IsNaN()
	switch {
	case f.SignDisplay == "never", signless && (f.SignDisplay == "exceptZero" || f.SignDisplay == "negative"):
		return ""
	case d.negative:
		return "minusSign"
	case f.SignDisplay == "always", f.SignDisplay == "exceptZero":
		return "plusSign"
	}
	return ""
}

// Write appends a number to out.
func (f *Format) Write(out *parts.Buffer, d Decimal) {
	n := f.prepareNumber(d)
	f.writePrepared(out, &n)
}

func (f *Format) writePrepared(out *parts.Buffer, n *preparedNumber) {
	if f.outerPatterns == nil {
		f.writeAffixed(out, n)
		return
	}
	before, after, hasPlaceholder := strings.Cut(f.outerPatterns.Select(n.category), "{0}")
	out.AddTrimmed(f.outerKind, before)
	if hasPlaceholder {
		f.writeAffixed(out, n)
	}
	out.AddTrimmed(f.outerKind, after)
}

func (f *Format) writeAffixed(out *parts.Buffer, n *preparedNumber) {
	f.writePrefix(out, n)
	f.writeBody(out, n)
	f.writeSuffix(out, n)
}

func (f *Format) writePrefix(out *parts.Buffer, n *preparedNumber) {
	f.writeAffix(out, n.prefix, n)
	if last, _ := utf8.DecodeLastRuneInString(f.symbol); strings.HasSuffix(n.prefix, "¤") {
		writeCurrencySpacing(out, last, n.Decimal)
	}
}

func (f *Format) writeBody(out *parts.Buffer, n *preparedNumber) {
	switch {
	case n.IsNaN():
		out.Add("nan", f.locale.Numbers.Symbols.NaN)
	case n.special == "infinity":
		out.Add("infinity", f.locale.Numbers.Symbols.Infinity)
	case n.hasDigits:
		f.writeDigits(out, n.Decimal, n.fractionDigits)
		if f.isScientific() {
			f.writeExponent(out, n.exponent)
		}
	}
}

func (f *Format) writeSuffix(out *parts.Buffer, n *preparedNumber) {
	if first, _ := utf8.DecodeRuneInString(f.symbol); strings.HasPrefix(n.suffix, "¤") {
		writeCurrencySpacing(out, first, n.Decimal)
	}
	f.writeAffix(out, n.suffix, n)
}

// writeCurrencySpacing inserts a no-break space between the digits and a currency that is spelled with letters, such
// as "CHF". edge is the currency's character that is adjacent to the digits.
func writeCurrencySpacing(out *parts.Buffer, edge rune, d Decimal) {
	if d.special == "" && !unicode.IsSymbol(edge) {
		out.Add(parts.Literal, "\u00a0")
	}
}

func (f *Format) writeSign(out *parts.Buffer, n *preparedNumber) {
	symbols := &f.locale.Numbers.Symbols
	if n.approximate {
		out.Add("approximatelySign", symbols.ApproximatelySign)
	}
	switch n.sign {
	case "plusSign":
		out.Add(n.sign, symbols.PlusSign)
	case "minusSign":
		out.Add(n.sign, symbols.MinusSign)
	}
}

func (f *Format) writeAffix(out *parts.Buffer, affix string, n *preparedNumber) {
	kind := n.affixKind
	for affix != "" {
		index := strings.IndexAny(affix, "¤%-'")
		if index < 0 {
			out.AddTrimmed(kind, affix)
			return
		}
		out.AddTrimmed(kind, affix[:index])
		special, size := utf8.DecodeRuneInString(affix[index:])
		affix = affix[index+size:]
		switch special {
		case '¤':
			out.Add("currency", f.symbol)
		case '-':
			f.writeSign(out, n)
		case '%':
			if f.Style == "unit" {
				out.Add("unit", f.locale.Numbers.Symbols.PercentSign)
			} else {
				out.Add("percentSign", f.locale.Numbers.Symbols.PercentSign)
			}
		default:
			var quoted string
			quoted, affix, _ = strings.Cut(affix, "'")
			out.Add(kind, quoted)
		}
	}
}

func (f *Format) writeDigits(out *parts.Buffer, d Decimal, fractionDigits int) {
	const numerals = "0123456789"
	integerDigits := max(d.point, f.MinInteger)
	grouped := f.Grouping != "" && integerDigits >= f.minGroupedDigits
	kind := "integer"
	for power := integerDigits - 1; power >= -fractionDigits; power-- {
		if power == -1 {
			out.Add("decimal", f.decimal)
			kind = "fraction"
		}
		digit := d.digitAt(power)
		out.Add(kind, numerals[digit:digit+1])
		if grouped && power >= f.primaryGroupSize && (power-f.primaryGroupSize)%f.secondaryGroupSize == 0 {
			out.Add("group", f.group)
		}
	}
}

func (f *Format) writeExponent(out *parts.Buffer, exponent int) {
	out.Add("exponentSeparator", f.locale.Numbers.Symbols.Exponential)
	if exponent < 0 {
		out.Add("exponentMinusSign", f.locale.Numbers.Symbols.MinusSign)
	}
	out.Add("exponentInteger", strconv.Itoa(max(exponent, -exponent)))
}
