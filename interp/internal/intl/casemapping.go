package intl

import (
	"github.com/dop251/goja"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

func toLocaleLowerCase(r *realm, original gojaunsafe.Function) gojaunsafe.Function {
	return r.newCaseConverter("toLocaleLowerCase", cases.Lower, original)
}

func toLocaleUpperCase(r *realm, original gojaunsafe.Function) gojaunsafe.Function {
	return r.newCaseConverter("toLocaleUpperCase", cases.Upper, original)
}

// newCaseConverter implements toLocaleLowerCase or toLocaleUpperCase. It needs no CLDR data, because only four
// languages have special casing rules.
func (r *realm) newCaseConverter(name string, caser func(language.Tag, ...cases.Option) cases.Caser, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		if tags := r.readLocaleList(call.Argument(0)); len(tags) > 0 {
			switch code := getLanguage(tags[0]); code {
			case "lt":
				panic(r.newUnsupportedError(name+` in "lt"`, "leave out the locale"))
			case "az", "el", "tr":
				return r.vm.ToValue(caser(language.MustParse(code)).String(r.coerceThisToString(call, name)))
			}
		}
		return original(call)
	}
}
