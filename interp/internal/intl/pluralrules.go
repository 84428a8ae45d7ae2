package intl

import (
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/number"
)

type pluralRules struct {
	locale *locale
	kind   string
	rules  cldr.PluralRules
	digits number.Digits
}

func addPluralRules(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "PluralRules", newPluralRules, func(p pluralRules) *goja.Object {
		tag := p.locale.tag
		if tag != "pt-PT" && !p.locale.isDefault { // only pt-PT has region-specific rules
			tag = getLanguage(tag)
		}
		resolved := r.newObject("locale", tag, "type", p.kind)
		r.addDigitOptions(resolved, p.digits)
		return r.addRoundingOptions(r.addProperties(resolved, "pluralCategories", r.newStringArray(p.rules.Categories())), p.digits)
	})
	c.defineMethod("select", 1, func(p pluralRules, call goja.FunctionCall) goja.Value {
		return r.vm.ToValue(p.digits.PluralCategory(p.rules, number.FromFloat(call.Argument(0).ToFloat())))
	})
	c.defineRangeMethod("selectRange", func(p pluralRules, start, end goja.Value) goja.Value {
		category := func(value goja.Value) string {
			return p.digits.PluralCategory(p.rules, r.requireNotNaN(number.FromFloat(value.ToFloat())))
		}
		return r.vm.ToValue(p.locale.loadData().PluralRanges.Select(category(start), category(end)))
	})
}

func newPluralRules(l *locale, o optionReader) pluralRules {
	p := pluralRules{l, o.getEnum("type", "cardinal", "cardinal", "ordinal"), l.loadData().Cardinal, number.DefaultOptions().Digits}
	if p.kind == "ordinal" {
		p.rules = l.loadData().Ordinal
	}
	o.readDigits(&p.digits, false)
	return p
}
