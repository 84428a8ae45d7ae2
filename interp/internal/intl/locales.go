package intl

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

// A locale is a supported language tag.
type locale struct {
	tag       string            // without extensions
	keywords  map[string]string // of its -u- extension
	isDefault bool
}

func (l *locale) loadData() *cldr.Locale { return cldr.Load(l.tag) }

// formatResolvedTag returns the tag with only the keywords that are in effect. pairs alternates keys and their
// effective values.
func (l *locale) formatResolvedTag(pairs ...string) string {
	extension := ""
	for pair := range slices.Chunk(pairs, 2) {
		if l.keywords[pair[0]] == pair[1] && pair[1] != "" {
			extension += strings.TrimSuffix("-"+pair[0]+"-"+pair[1], "-true")
		}
	}
	if extension == "" {
		return l.tag
	}
	return l.tag + "-u" + extension
}

var tagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-[a-z\d]{5,8}|-\d[a-z\d]{3})*(?:-[a-z\d](?:-[a-z\d]{1,8})+)?)$`)
})

// splitTag returns the language, script and region of tag in canonical case, and the remainder with its leading
// hyphen.
func (r *realm) splitTag(tag string) (subtags [3]string, rest string) {
	match := tagPattern().FindStringSubmatch(strings.ToLower(tag))
	if match == nil {
		panic(r.newRangeError(`Incorrect locale information provided: %s; use a tag such as "en-US"`, quoteTruncated(tag)))
	}
	language := match[1]
	script := match[2]
	region := strings.ToUpper(match[3])
	if script != "" {
		script = strings.ToUpper(script[:1]) + script[1:]
	}
	if region == "UK" {
		region = "GB"
	}
	return [...]string{language, script, region}, match[4]
}

func joinSubtags(subtags [3]string) string {
	return strings.Join(slices.DeleteFunc(subtags[:], func(subtag string) bool { return subtag == "" }), "-")
}

// canonicalizeTag returns tag in canonical case.
func (r *realm) canonicalizeTag(tag string) string {
	subtags, rest := r.splitTag(tag)
	return joinSubtags(subtags) + rest
}

// readLocaleList parses a locales argument: undefined, a tag, an Intl.Locale, or an array of tags and Intl.Locales.
func (r *realm) readLocaleList(argument goja.Value) []string {
	if goja.IsUndefined(argument) {
		return nil
	}
	if object, ok := argument.(*goja.Object); goja.IsString(argument) || ok && object.GetSymbol(localeSlot) != nil {
		return []string{r.canonicalizeTag(argument.String())}
	}
	var tags []string
	list := argument.ToObject(r.vm)
	for i := range getLength(list) {
		item := list.Get(strconv.FormatInt(i, 10))
		if item == nil {
			continue
		}
		if _, isObject := item.(*goja.Object); !isObject && !goja.IsString(item) {
			panic(r.vm.NewTypeError("Language ID should be string or object."))
		}
		if tag := r.canonicalizeTag(item.String()); !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func getLength(list *goja.Object) int64 {
	if length := list.Get("length"); length != nil {
		return length.ToInteger()
	}
	return 0
}

func isSupported(tag string) bool {
	base, _, _ := strings.Cut(tag, "-u-")
	return cldr.ID(base) != ""
}

// findFallbackLocale returns the supported locale that replaces tag if only its region is unsupported, or "".
func (r *realm) findFallbackLocale(tag string) string {
	base, _, _ := strings.Cut(tag, "-u-")
	subtags, rest := r.splitTag(base)
	fallback := joinSubtags([3]string{subtags[0], subtags[1]})
	if base == "zh-MO" { // zh would change the script to Simplified
		fallback = "zh-HK"
	}
	if rest != "" || cldr.ID(fallback) == "" {
		return ""
	}
	return fallback
}

// resolveLocale returns the first supported locale in a locales argument, or else the first fallback. It throws if there is neither.
func (r *realm) resolveLocale(argument goja.Value) *locale {
	if goja.IsString(argument) {
		return r.locales.getOrBuild(argument.String(), func() *locale { return r.newLocale(r.canonicalizeTag(argument.String())) })
	}
	tag := "default"
	if tags := r.readLocaleList(argument); len(tags) > 0 {
		index := slices.IndexFunc(tags, isSupported)
		if index < 0 {
			index = slices.IndexFunc(tags, func(tag string) bool { return r.findFallbackLocale(tag) != "" })
		}
		tag = tags[max(0, index)]
	}
	return r.locales.getOrBuild(tag, func() *locale { return r.newLocale(tag) })
}

func (r *realm) newLocale(tag string) *locale {
	if tag == "default" || tag == "und" { // neither names a language, and scripts use them to ask for the default
		return &locale{tag: "en-US", isDefault: true}
	}
	base, extension, _ := strings.Cut(tag, "-u-")
	if cldr.ID(base) == "" {
		alternatives := strings.Join(listAlternativeLocales(base), ", ")
		fallback := r.findFallbackLocale(base)
		if fallback == "" {
			panic(r.newUnsupportedError("The locale "+quoteTruncated(tag), "use one of "+alternatives))
		}
		warn := *warnSlot.Get(r.vm)
		warn(fmt.Sprintf("The locale %s is not supported, so %s was used: dates, numbers and currency symbols may differ. Supported: %s.", base, fallback, alternatives))
		base = fallback
	}
	return &locale{tag: base, keywords: r.parseKeywords(extension, base)}
}

// parseKeywords parses extension, the text after "-u-" in a tag. If a key repeats, its first value is used. base is
// the rest of the tag, for error messages.
func (r *realm) parseKeywords(extension, base string) map[string]string {
	keywords := map[string]string{}
	for subtags := strings.Split(extension, "-"); extension != "" && len(subtags) > 0; {
		key := subtags[0]
		value := "true"
		subtags = subtags[1:]
		if len(subtags) > 0 && len(subtags[0]) > 2 {
			value = subtags[0]
			subtags = subtags[1:]
		}
		keywords[key] = cmp.Or(keywords[key], r.checkKeyword(key, value, base))
	}
	return keywords
}

// checkKeyword returns value if the keyword is supported, and throws a RangeError otherwise.
func (r *realm) checkKeyword(key, value, base string) string {
	switch key + "-" + value {
	case "ca-gregory", "nu-latn", "hc-h11", "hc-h12", "hc-h23", "hc-h24", "kn-true", "kn-false", "kf-upper", "kf-lower", "kf-false":
		return value
	}
	panic(r.newUnsupportedError("The extension "+quoteTruncated(key+"-"+value)+" of a locale", "use "+quoteTruncated(base)))
}

// listAlternativeLocales returns the supported locales for the language of tag or, if there are none, all supported
// languages.
func listAlternativeLocales(tag string) []string {
	var related, languages []string
	for _, id := range cldr.IDs() {
		if getLanguage(id) == getLanguage(tag) {
			related = append(related, id)
		}
		languages = append(languages, getLanguage(id))
	}
	if related != nil {
		return related
	}
	return slices.Compact(languages)
}

func getLanguage(tag string) string {
	language, _, _ := strings.Cut(tag, "-")
	return language
}
