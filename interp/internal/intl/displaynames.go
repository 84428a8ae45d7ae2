package intl

import (
	"strings"

	"github.com/dop251/goja"
)

type displayNames struct {
	locale         *locale
	kind, fallback string
}

func addDisplayNames(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "DisplayNames", newDisplayNames, func(d displayNames) *goja.Object {
		resolved := r.newObject("locale", d.locale.tag, "style", "long", "type", d.kind, "fallback", d.fallback)
		if d.kind == "language" {
			r.addProperties(resolved, "languageDisplay", "dialect")
		}
		return resolved
	})
	c.defineMethod("of", 1, func(d displayNames, call goja.FunctionCall) goja.Value {
		code := r.toString(call.Argument(0))
		var name string
		switch data := d.locale.loadData(); d.kind {
		case "currency":
			name = data.Currencies[r.parseCurrencyCode(code)].Name
		case "region":
			name = data.Regions[r.parseRegionCode(code)]
		case "language":
			name = data.Languages[r.canonicalizeTag(code)]
			if name == "" {
				panic(r.newUnsupportedError("The name of the language "+quoteTruncated(code), `use a code of two letters, such as "de"`))
			}
		}
		switch {
		case name != "":
			return r.vm.ToValue(name)
		case d.fallback == "code":
			return r.vm.ToValue(code)
		}
		return goja.Undefined()
	})
}

func newDisplayNames(l *locale, o optionReader) displayNames {
	o.requireValue("style", "long")
	o.requireValue("languageDisplay", "dialect")
	d := displayNames{locale: l}
	d.kind = o.getEnum("type", "", "region", "currency", "language", "script", "calendar", "dateTimeField")
	switch d.kind {
	case "":
		panic(o.vm.NewTypeError(`Intl.DisplayNames needs the option type: "region", "language" or "currency"`))
	case "region", "language", "currency":
	default:
		panic(o.newUnsupportedError("Intl.DisplayNames of type "+quoteTruncated(d.kind), `use "region", "language" or "currency"`))
	}
	d.fallback = o.getEnum("fallback", "code", "code", "none")
	return d
}

func (r *realm) parseRegionCode(code string) string {
	if digits := len(code) == 3 && strings.Trim(code, "0123456789") == ""; !isLetters(code, 2) && !digits {
		panic(r.newRangeError(`Invalid region code %s; use two letters, such as "US"`, quoteTruncated(code)))
	}
	if code == "UK" {
		return "GB"
	}
	return code
}
