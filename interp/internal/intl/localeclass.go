package intl

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A localeObject is the state of an Intl.Locale. It can have a language that the formatters do not support.
type localeObject struct {
	subtags  [3]string // in the order of subtagNames
	keywords map[string]string
}

var subtagNames = [...]string{"language", "script", "region"}

// localeKeywords pairs each Intl.Locale option with its key in a tag's -u- extension.
var localeKeywords = [...][2]string{
	{"calendar", "ca"}, {"collation", "co"}, {"hourCycle", "hc"}, {"caseFirst", "kf"}, {"numeric", "kn"}, {"numberingSystem", "nu"},
}

// addLocale defines Intl.Locale. The rest of the package converts an instance to a tag by calling toString.
func addLocale(r *realm, intl *goja.Object) {
	c := newClass(r, intl, "Locale", 1, func(call goja.ConstructorCall) localeObject {
		return r.newLocaleObject(call.Argument(0), call.Argument(1))
	})
	c.slot = localeSlot
	c.defineMethod("toString", 0, func(l localeObject, _ goja.FunctionCall) goja.Value { return r.vm.ToValue(l.String()) })
	defineProperty := func(name string, get func(localeObject) string) {
		c.defineGetter(name, func(this *instance[localeObject]) goja.Value {
			switch value := get(this.state); {
			case name == "numeric":
				return r.vm.ToValue(value == "true")
			case value == "" || name == "language" && value == "und":
				return goja.Undefined()
			default:
				return r.vm.ToValue(value)
			}
		})
	}
	defineProperty("baseName", localeObject.baseName)
	for i, name := range subtagNames {
		defineProperty(name, func(l localeObject) string { return l.subtags[i] })
	}
	for _, keyword := range localeKeywords {
		defineProperty(keyword[0], func(l localeObject) string { return l.keywords[keyword[1]] })
	}

	newUnsupportedPropertyError := func(name string) *goja.Object {
		return r.newUnsupportedError("Intl.Locale's "+name, "only the subtags and keywords of the tag are available")
	}
	for _, name := range []string{"maximize", "minimize"} {
		c.defineMethod(name, 0, func(localeObject, goja.FunctionCall) goja.Value { panic(newUnsupportedPropertyError(name)) })
	}
	for _, name := range []string{"calendars", "collations", "hourCycles", "numberingSystems", "textInfo", "timeZones", "weekInfo"} {
		c.defineGetter(name, func(*instance[localeObject]) goja.Value { panic(newUnsupportedPropertyError(name)) })
	}
}

// localeSlot is shared by all realms, because each patched method, such as toLocaleString, has its own realm.
var localeSlot = goja.NewSymbol("Intl.Locale")

func (r *realm) newLocaleObject(tag, argument goja.Value) localeObject {
	if _, isObject := tag.(*goja.Object); !isObject && !goja.IsString(tag) {
		panic(r.vm.NewTypeError(`Intl.Locale needs a tag, such as "de-DE"`))
	}
	var l localeObject
	var rest string
	l.subtags, rest = r.splitTag(tag.String())
	extension, isUnicode := strings.CutPrefix(rest, "-u-")
	if rest != "" && !isUnicode {
		panic(r.newUnsupportedError(quoteTruncated(rest)+" in an Intl.Locale", "use "+quoteTruncated(l.baseName())))
	}
	o := r.newOptionReader("Intl.Locale", argument)
	for i, name := range subtagNames {
		if text, set := o.getString(name); set {
			probeTag := strings.Repeat("und-", min(i, 1)) + text
			l.subtags[i] = ""
			if tagPattern().MatchString(strings.ToLower(probeTag)) {
				parsed, _ := r.splitTag(probeTag)
				l.subtags[i] = parsed[i]
			}
			if text == "" || len(l.subtags[i]) != len(text) {
				panic(r.newRangeError("Incorrect locale information provided: %s is not a valid %s subtag", quoteTruncated(text), name))
			}
		}
		if cldr.IsDeprecated(l.subtags[i]) {
			panic(r.newUnsupportedError("The "+name+" "+quoteTruncated(l.subtags[i])+" in an Intl.Locale", "use the canonical code instead of this deprecated one"))
		}
	}
	l.keywords = r.parseKeywords(extension, l.baseName())
	for _, keyword := range localeKeywords {
		value, set := o.getString(keyword[0])
		if keyword[0] == "numeric" {
			value = strconv.FormatBool(o.getBool("numeric", false))
		}
		if set {
			l.keywords[keyword[1]] = r.checkKeyword(keyword[1], value, l.baseName())
		}
	}
	return l
}

func (l localeObject) baseName() string { return joinSubtags(l.subtags) }

func (l localeObject) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(l.keywords)) {
		pairs = append(pairs, key, l.keywords[key])
	}
	return (&locale{tag: l.baseName(), keywords: l.keywords}).formatResolvedTag(pairs...)
}
