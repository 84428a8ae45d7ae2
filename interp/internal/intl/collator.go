package intl

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/cldr"
	"github.com/codemode/codemode/interp/internal/intl/collation"
)

type collator struct {
	*collation.Collator
	locale *locale
	usage  string
}

func addCollator(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "Collator", newCollator, func(c collator) *goja.Object {
		return r.newObject("locale", c.locale.formatResolvedTag("kf", c.CaseFirst, "kn", strconv.FormatBool(c.Numeric)), "usage", c.usage,
			"sensitivity", c.Sensitivity, "ignorePunctuation", c.IgnorePunctuation, "collation", "default", "numeric", c.Numeric, "caseFirst", c.CaseFirst)
	})
	c.defineBoundMethod("compare", 2, func(c collator, call goja.FunctionCall) goja.Value {
		return r.vm.ToValue(c.Compare(r.toString(call.Argument(0)), r.toString(call.Argument(1))))
	})
}

func localeCompare(r *realm, _ gojaunsafe.Function) gojaunsafe.Function {
	getCollator := cacheDefaultState(r, "String.prototype.localeCompare", newCollator)
	return func(call goja.FunctionCall) goja.Value {
		a := r.coerceThisToString(call, "localeCompare")
		b := r.toString(call.Argument(0))
		return r.vm.ToValue(getCollator(call.Argument(1), call.Argument(2)).Compare(a, b))
	}
}

func newCollator(l *locale, o optionReader) collator {
	language := getLanguage(l.tag)
	c := collator{locale: l, usage: o.getEnum("usage", "sort", "sort", "search")}
	// In these languages the search collation is the same as the sort collation.
	if c.usage == "search" && !slices.Contains([]string{"en", "id", "it", "nl", "pt"}, language) {
		panic(o.newUnsupportedError(`usage "search" in `+quoteTruncated(l.tag), "leave it out"))
	}
	o.requireValue("collation", "default")
	resolved := collation.Options{Numeric: o.getBool("numeric", l.keywords["kn"] == "true"), CaseFirst: "false"}
	if language == "da" {
		resolved.CaseFirst = "upper"
	}
	resolved.CaseFirst = o.getEnum("caseFirst", cmp.Or(l.keywords["kf"], resolved.CaseFirst), "upper", "lower", "false")
	resolved.Sensitivity = o.getEnum("sensitivity", "variant", "base", "accent", "case", "variant")
	resolved.IgnorePunctuation = o.getBool("ignorePunctuation", false)
	c.Collator = o.collators.getOrBuild(formatKey[collation.Options]{l, resolved}, func() *collation.Collator { return collation.New(cldr.ID(l.tag), resolved) })
	return c
}
