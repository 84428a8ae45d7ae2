package intl

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

type listFormat struct {
	locale      *locale
	kind, style string
}

func addListFormat(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "ListFormat", func(l *locale, o optionReader) listFormat {
		return listFormat{l, o.getEnum("type", "conjunction", "conjunction", "disjunction", "unit"), o.getEnum("style", "long", "long", "short", "narrow")}
	}, func(f listFormat) *goja.Object {
		return r.newObject("locale", f.locale.tag, "type", f.kind, "style", f.style)
	})
	c.defineMethod("format", 1, func(f listFormat, call goja.FunctionCall) goja.Value {
		var text goja.StringBuilder
		r.writeList(f, call.Argument(0), func(_ string, value goja.String) { text.WriteString(value) })
		return text.String()
	})
	c.defineMethod("formatToParts", 1, func(f listFormat, call goja.FunctionCall) goja.Value {
		var all []goja.Value
		r.writeList(f, call.Argument(0), func(kind string, value goja.String) { all = append(all, r.newObject("type", kind, "value", value)) })
		return gojaunsafe.NewArrayAllocator(r.vm).New(all)
	})
}

func (r *realm) writeList(f listFormat, list goja.Value, write func(kind string, value goja.String)) {
	if goja.IsUndefined(list) {
		return
	}
	var items []goja.String
	r.vm.ForOf(list, func(item goja.Value) bool {
		text, ok := item.(goja.String)
		if !ok {
			panic(r.vm.NewTypeError("Iterable yielded %s which is not a string; use .map(String)", quoteTruncated(item.String())))
		}
		items = append(items, text)
		return true
	})
	patterns := f.locale.loadData().Lists[f.kind+"-"+f.style]
	for i, item := range items {
		pattern := patterns.Middle
		last := i == len(items)-1
		switch {
		case len(items) == 2:
			pattern = patterns.Pair
		case i == 1:
			pattern = patterns.Start
		case last:
			pattern = patterns.End
		}
		separator := strings.TrimSuffix(strings.TrimPrefix(pattern, "{0}"), "{1}")
		if last && getLanguage(f.locale.tag) == "es" {
			separator = adjustSpanishSeparator(separator, item.String())
		}
		if i > 0 && separator != "" {
			write(parts.Literal, r.vm.ToValue(separator).(goja.String))
		}
		if item.Length() > 0 {
			write("element", item)
		}
	}
}

var (
	startsWithISound = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(i|hi$|hi[^ae])`) })
	startsWithOSound = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(o|ho|8|11$|11 )`) })
)

// adjustSpanishSeparator changes "y" to "e", and "o" to "u", if next starts with the same sound.
func adjustSpanishSeparator(separator, next string) string {
	switch {
	case separator == " y " && startsWithISound().MatchString(next):
		return " e "
	case separator == " o " && startsWithOSound().MatchString(next):
		return " u "
	}
	return separator
}
