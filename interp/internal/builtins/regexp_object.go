package builtins

import (
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

const allFlags = "dgimsuvy"

// extraFlags are the flags that goja does not support.
type extraFlags struct {
	hasIndices  bool // d
	unicodeSets bool // v, passed to goja as u
}

func (r *regexpState) patchConstructorAndAccessors(prototype *goja.Object) {
	var construct gojaunsafe.Construct
	gojaunsafe.WrapConstruct(r.constructor, func(original gojaunsafe.Construct) gojaunsafe.Construct {
		construct = func(args []goja.Value, newTarget *goja.Object) *goja.Object {
			return r.construct(original, args, newTarget)
		}
		return construct
	})
	gojaunsafe.WrapFunction(r.constructor, func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if goja.IsUndefined(call.Argument(1)) && !goja.IsString(call.Argument(0)) {
				return original(call)
			}
			return construct(call.Arguments, nil)
		}
	})
	r.overrideMethod(gojaunsafe.RegExpGetter(prototype, "source"), func(regexp *gojaunsafe.RegExp, _ gojaunsafe.Function) goja.Value {
		return escapeSource(regexp.Source())
	})
	r.overrideMethod(gojaunsafe.RegExpGetter(prototype, "unicode"), func(regexp *gojaunsafe.RegExp, _ gojaunsafe.Function) goja.Value {
		return r.vm.ToValue(regexp.Flags().Unicode && !r.extraFlags[regexp.Compiled()].unicodeSets)
	})
	r.overrideMethod(gojaunsafe.RegExpGetter(prototype, "flags"), func(regexp *gojaunsafe.RegExp, original gojaunsafe.Function) goja.Value {
		flags := original(goja.FunctionCall{This: regexp.Object()}).String()
		extra := r.extraFlags[regexp.Compiled()]
		if extra.hasIndices {
			flags = "d" + flags
		}
		unicodeFlag := "v"
		if r.reportsVAsU == regexp {
			r.reportsVAsU = nil
			unicodeFlag = "u"
		}
		if others, sticky := strings.CutSuffix(flags, "y"); extra.unicodeSets && sticky {
			flags = others + unicodeFlag + "y"
		} else if extra.unicodeSets {
			flags += unicodeFlag
		}
		return r.vm.ToValue(flags)
	})
	r.overrideMethod(prototype.Get("toString"), func(regexp *gojaunsafe.RegExp, _ gojaunsafe.Function) goja.Value {
		slash := toString(r.vm, r.vm.ToValue("/"))
		object := regexp.Object()
		return slash.Concat(toString(r.vm, object.Get("source"))).Concat(slash).Concat(toString(r.vm, object.Get("flags")))
	})
	r.defineGetter(prototype, "hasIndices", func(this goja.Value) any { return r.extraFlagsOf(this).hasIndices })
	r.defineGetter(prototype, "unicodeSets", func(this goja.Value) any { return r.extraFlagsOf(this).unicodeSets })
	for group := 1; group <= 9; group++ {
		r.defineGetter(r.constructor, "$"+strconv.Itoa(group), func(goja.Value) any { return r.lastGroup(group) })
	}
	r.defineGetter(r.constructor, "lastMatch", func(goja.Value) any { return r.lastGroup(0) })
}

// withVFlagAsU wraps a goja method that advances past an empty match by a code point only if the flags contain u.
// With v it would stop inside a surrogate pair, and find the same match again.
func (r *regexpState) withVFlagAsU(original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		if r.extraFlagsOf(call.This).unicodeSets {
			r.reportsVAsU = gojaunsafe.AsRegExp(call.This)
			defer func() { r.reportsVAsU = nil }()
		}
		return original(call)
	}
}

// overrideMethod replaces method with implementation when the receiver is a RegExp. Other receivers use the original method.
func (r *regexpState) overrideMethod(method goja.Value, implementation func(regexp *gojaunsafe.RegExp, original gojaunsafe.Function) goja.Value) {
	gojaunsafe.WrapFunction(method, func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if regexp := gojaunsafe.AsRegExp(call.This); regexp != nil {
				return implementation(regexp, original)
			}
			return original(call)
		}
	})
}

func (r *regexpState) defineGetter(object *goja.Object, name string, get func(this goja.Value) any) {
	function := r.vm.ToValue(func(call goja.FunctionCall) goja.Value { return r.vm.ToValue(get(call.This)) })
	_ = object.DefineAccessorProperty(name, function, nil, goja.FLAG_TRUE, goja.FLAG_FALSE) // has no effect on a frozen object
}

func (r *regexpState) extraFlagsOf(value goja.Value) extraFlags {
	if regexp := gojaunsafe.AsRegExp(value); regexp != nil {
		return r.extraFlags[regexp.Compiled()]
	}
	return extraFlags{}
}

func (r *regexpState) lastGroup(group int) any {
	if 2*group >= len(r.lastGroups) || r.lastGroups[2*group] < 0 {
		return ""
	}
	return r.lastText.Substring(r.lastGroups[2*group], r.lastGroups[2*group+1])
}

// construct implements new RegExp by copying a cached object with the same source and flags.
// goja would recompile the pattern for each matchAll and for each new RegExp in a loop.
func (r *regexpState) construct(original gojaunsafe.Construct, args []goja.Value, newTarget *goja.Object) *goja.Object {
	call := goja.FunctionCall{Arguments: args}
	source, isText := call.Argument(0).(goja.String)
	flags := call.Argument(1)
	if regexp := gojaunsafe.AsRegExp(call.Argument(0)); regexp != nil && goja.IsString(flags) {
		source = regexp.Source()
		isText = true
	}
	if goja.IsUndefined(flags) {
		flags = r.vm.ToValue("")
	}
	if !isText || !goja.IsString(flags) {
		return original(args, newTarget)
	}
	key := [2]string{source.String(), flags.String()}
	// A lone surrogate converts to U+FFFD, so different sources could have the same key.
	if newTarget != nil && newTarget != r.constructor || strings.ContainsRune(key[0], '\uFFFD') {
		return r.compile(original, source, key[1], newTarget)
	}
	template := r.templateObjects[key]
	if template == nil {
		template = r.compile(original, source, key[1], nil)
		if r.templateObjects == nil || len(r.templateObjects) >= patternCacheSize {
			r.templateObjects = map[[2]string]*goja.Object{}
		}
		r.templateObjects[key] = template
	}
	return original([]goja.Value{template}, nil)
}

func (r *regexpState) compile(original gojaunsafe.Construct, source goja.String, flags string, newTarget *goja.Object) (object *goja.Object) {
	extra := extraFlags{hasIndices: strings.Contains(flags, "d"), unicodeSets: strings.Contains(flags, "v")}
	for i, flag := range flags {
		if !strings.ContainsRune(allFlags, flag) || strings.ContainsRune(flags[:i], flag) || flag == 'u' && extra.unicodeSets {
			r.throwSyntaxError("Invalid flags supplied to RegExp constructor '" + flags + "'")
		}
	}
	messagePrefix := "Invalid regular expression: /" + source.String() + "/" + flags + ": "
	if extra.unicodeSets && usesSetNotation(source.String()) {
		r.throwSyntaxError(messagePrefix + `nested classes, --, &&, \q and \p{RGI_...} are not supported; use a lookahead, as in (?![aeiou])\p{L}, or \p{Extended_Pictographic}`)
	}
	gojaFlags := strings.Replace(strings.Replace(flags, "d", "", 1), "v", "u", 1)
	args := []goja.Value{source, r.vm.ToValue(gojaFlags)}
	if rewritten, ok := rewriteForFastCompile(source.String(), flags); ok {
		args[0] = r.vm.ToValue(rewritten)
	}
	exception := r.vm.Try(func() { object = original(args, newTarget) })
	if exception != nil {
		_, reason, found := strings.Cut(exception.Value().String(), "error parsing regexp: ")
		if !found {
			panic(exception)
		}
		reason, _, _ = strings.Cut(reason, " in `") // goja's message has the pattern three times
		r.throwSyntaxError(messagePrefix + reason)
	}
	gojaunsafe.AsRegExp(object).SetSource(source)
	if extra != (extraFlags{}) {
		if r.extraFlags == nil {
			r.extraFlags = map[*regexp2.Regexp]extraFlags{}
		}
		r.extraFlags[gojaunsafe.AsRegExp(object).Compiled()] = extra
	}
	return object
}

func (r *regexpState) throwSyntaxError(message string) {
	exception, err := r.vm.New(r.vm.Get("SyntaxError"), r.vm.ToValue(message))
	gojaunsafe.Must(err)
	panic(exception)
}

// usesSetNotation reports whether a pattern has any of what the v flag adds to the u flag.
func usesSetNotation(source string) bool {
	inClass := false
	for i := 0; i < len(source); i++ {
		switch rest := source[i:]; {
		case strings.HasPrefix(rest, `\q`), strings.HasPrefix(rest, `\p{RGI_`),
			inClass && (rest[0] == '[' || strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "&&")):
			return true
		case rest[0] == '\\':
			i++
		case rest[0] == '[' || rest[0] == ']':
			inClass = rest[0] == '['
		}
	}
	return false
}

// escapeSource escapes a pattern for use between slashes. goja would escape a slash as \u002f.
func escapeSource(source goja.String) goja.String {
	var out goja.StringBuilder
	if source.Length() == 0 {
		out.WriteUTF8String("(?:)")
	}
	inClass := false
	escaped := false
	for i := range source.Length() {
		c := source.CharAt(i)
		switch lineEnd := c == '\n' || c == '\r' || c == '\u2028' || c == '\u2029'; {
		case lineEnd && escaped:
			out.WriteUTF8String(strings.Trim(strconv.QuoteRuneToASCII(rune(c)), `'\`))
		case lineEnd:
			out.WriteUTF8String(strings.Trim(strconv.QuoteRuneToASCII(rune(c)), "'"))
		case c == '/' && !escaped && !inClass:
			out.WriteUTF8String(`\/`)
		default:
			out.WriteRune(rune(c))
		}
		if !escaped && (c == '[' || c == ']') {
			inClass = c == '['
		}
		escaped = !escaped && c == '\\'
	}
	return out.String()
}
