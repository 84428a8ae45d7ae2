package number

import (
	"strings"
	"unicode/utf8"

	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// WriteRange appends the range from start to end to out. A unit or currency name is written once. The affixes are
// also written once if they are the same at both ends and longer than one character.
func (f *Format) WriteRange(out *parts.Buffer, start, end Decimal) {
	f = f.adaptForRange()
	from := f.prepareNumber(start)
	to := f.prepareNumber(end)
	out.Source = parts.Shared
	affixes := f.formatAffixes(&from)
	sameAffixes := affixes == f.formatAffixes(&to)
	if sameAffixes && (from.Decimal == to.Decimal && from.exponent == to.exponent || start.isZero() && end.isZero()) {
		from.approximate = true
		from.selectAffixes()
		f.writePrepared(out, &from)
		return
	}
	collapseAffixes := sameAffixes && utf8.RuneCountInString(affixes) > 1
	separator := f.locale.Numbers.RangeSeparator
	if f.isScientific() && from.special == "" || !collapseAffixes && affixes != "" {
		separator = " " + strings.TrimSpace(separator) + " "
	}

	before, after, _ := strings.Cut(f.outerPatterns.Select(f.locale.PluralRanges.Select(from.category, to.category)), "{0}")
	if collapseAffixes {
		f.writePrefix(out, &from) // even before the start of a unit's text, as in ICU
	}
	out.AddTrimmed(f.outerKind, before)
	for i, n := range [...]*preparedNumber{&from, &to} {
		if i > 0 {
			out.Add(parts.Literal, separator)
		}
		out.Source = [...]string{parts.StartRange, parts.EndRange}[i]
		if collapseAffixes {
			f.writeBody(out, n)
		} else {
			f.writeAffixed(out, n)
		}
		out.Source = parts.Shared
	}
	if collapseAffixes {
		f.writeSuffix(out, &to)
	}
	out.AddTrimmed(f.outerKind, after)
}

// adaptForRange returns f, except for a unit such as percent-per-year, which ICU displays in full only in a range.
func (f *Format) adaptForRange() *Format {
	if f.outerPatterns != nil || !strings.HasPrefix(f.Unit, "percent-per-") {
		return f
	}
	compound := *f
	compound.pattern = f.locale.Numbers.Decimal
	compound.outerPatterns = getUnitPatterns(f.locale, f.Unit, f.UnitDisplay)
	compound.outerKind = "unit"
	compound.configureGrouping()
	return &compound
}

// formatAffixes returns the formatted prefix and suffix of n, concatenated.
func (f *Format) formatAffixes(n *preparedNumber) string {
	var text parts.Buffer
	f.writeAffix(&text, n.prefix, n)
	f.writeAffix(&text, n.suffix, n)
	return text.String()
}
