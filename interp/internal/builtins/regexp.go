package builtins

import (
	"math"
	"strings"
	"sync"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
	"github.com/dop251/goja"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/codemode/codemode/interp/internal/builtins/pattern"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

const (
	patternCacheSize       = 256
	maxCachedPatternLength = 2048 // in bytes; applies to the cache that all runtimes share
)

// regexpState is the state that all regular expressions of one runtime share.
type regexpState struct {
	texts       *gojaunsafe.StringAllocator
	arrays      gojaunsafe.ArrayAllocator
	vm          *goja.Runtime
	constructor *goja.Object

	asciiMatcher  pattern.Matcher[uint8]
	utf16Matcher  pattern.Matcher[uint16]
	programs      map[*regexp2.Regexp]*pattern.Program
	scratchValues []goja.Value  // reusable buffer for the elements of a result array
	idleSearch    *regexpSearch // reusable; nil while it is in use

	templateObjects map[[2]string]*goja.Object // by source and flags; the constructor copies them
	extraFlags      map[*regexp2.Regexp]extraFlags
	reportsVAsU     *gojaunsafe.RegExp // the object whose next read of flags has u in place of v, or nil

	lastText   goja.String // the subject of the last match, for RegExp.$1 to $9 and lastMatch
	lastGroups []int
}

func patchRegExp(vm *goja.Runtime, constructor goja.Value) goja.Value {
	r := &regexpState{
		vm:          vm,
		texts:       gojaunsafe.NewStringAllocator(vm),
		arrays:      gojaunsafe.NewArrayAllocator(vm),
		constructor: constructor.ToObject(vm),
		programs:    map[*regexp2.Regexp]*pattern.Program{},
	}
	prototype := r.constructor.Get("prototype").ToObject(vm)
	for _, symbol := range []*goja.Symbol{goja.SymMatch, goja.SymMatchAll, goja.SymReplace, goja.SymSplit} {
		gojaunsafe.WrapFunction(prototype.GetSymbol(symbol), r.withVFlagAsU)
	}
	r.installFastPath(prototype.Get("exec"), r.exec, requireNumericLastIndex)
	r.installFastPath(prototype.Get("test"), r.test, requireNumericLastIndex|requireUnmodified)
	r.installFastPath(prototype.GetSymbol(goja.SymMatch), r.match, requireNumericLastIndex|requireUnmodified)
	r.installFastPath(prototype.GetSymbol(goja.SymSearch), r.search, requireNumericLastIndex|requireUnmodified)
	r.installFastPath(prototype.GetSymbol(goja.SymSplit), r.split, requireUnmodified)
	r.installFastPath(prototype.GetSymbol(goja.SymReplace), r.replace, requireNumericLastIndex|requireUnmodified)
	r.patchConstructorAndAccessors(prototype)
	return constructor
}

// A regexpSearch is one application of a regular expression to a string.
type regexpSearch struct {
	*regexpState
	gojaunsafe.Flags
	regexp   *gojaunsafe.RegExp
	compiled *regexp2.Regexp // the source of program
	program  *pattern.Program
	text     gojaunsafe.CodeUnits
}

// preconditions are the conditions that a RegExp must meet for a fast path to run.
type preconditions int

const (
	// requireNumericLastIndex is for methods that convert lastIndex to a number, which could call script code.
	requireNumericLastIndex preconditions = 1 << iota
	// requireUnmodified is for methods that ECMAScript defines in terms of exec.
	requireUnmodified
)

// installFastPath wraps method with fast. If fast returns nil, which it must do before any side effect, the original method runs.
func (r *regexpState) installFastPath(method goja.Value, fast func(s *regexpSearch, argument goja.Value) goja.Value, required preconditions) {
	gojaunsafe.WrapFunction(method, func(original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) (result goja.Value) {
			regexp := gojaunsafe.AsRegExp(call.This)
			if regexp == nil || required&requireUnmodified != 0 && !regexp.IsUnmodified() ||
				required&requireNumericLastIndex != 0 && !goja.IsNumber(regexp.Object().Get("lastIndex")) {
				return original(call)
			}
			s := r.idleSearch
			r.idleSearch = nil
			if s == nil { // a replacer function may start a nested search
				s = &regexpSearch{regexpState: r}
			}
			subject := gojaunsafe.Argument(call.Arguments, 0)
			if goja.IsNumber(subject) { // converting a number cannot call script code
				subject = toString(r.vm, subject)
			}
			isString := s.text.Load(subject)
			if isString && s.text.Length() < math.MaxInt32 {
				if compiled := regexp.Compiled(); compiled != s.compiled {
					s.compiled = compiled
					s.program = r.loadProgram(regexp)
				}
				s.regexp = regexp
				s.Flags = regexp.Flags()
				if s.program != nil {
					result = fast(s, gojaunsafe.Argument(call.Arguments, 1))
				}
			}
			r.idleSearch = s
			if result == nil {
				return original(call)
			}
			return result
		}
	})
}

type programKey struct {
	source  string
	options syntax.RegexOptions
}

var sharedPrograms = sync.OnceValue(func() *lru.Cache[programKey, *pattern.Program] {
	cache, _ := lru.New[programKey, *pattern.Program](patternCacheSize) // fails only for a size below 1
	return cache
})

func (r *regexpState) loadProgram(regexp *gojaunsafe.RegExp) *pattern.Program {
	compiled := regexp.Compiled()
	program, ok := r.programs[compiled]
	if ok {
		return program
	}
	flags := regexp.Flags()
	key := programKey{compiled.String(), syntax.ECMAScript | optionIf(flags.IgnoreCase, syntax.IgnoreCase) |
		optionIf(flags.Multiline, syntax.Multiline) | optionIf(flags.DotAll, syntax.Singleline) | optionIf(flags.Unicode, syntax.Unicode)}
	program, ok = sharedPrograms().Get(key)
	if !ok {
		program = pattern.Compile(key.source, key.options)
		if len(key.source) <= maxCachedPatternLength {
			key.source = strings.Clone(key.source) // it may be a substring of a large buffer
			sharedPrograms().Add(key, program)
		}
	}
	if len(r.programs) >= patternCacheSize {
		clear(r.programs)
	}
	r.programs[compiled] = program
	return program
}

func optionIf(set bool, option syntax.RegexOptions) syntax.RegexOptions {
	if set {
		return option
	}
	return 0
}

// findMatch returns the start and end index of each group in the first match at or after from, or nil.
// The result is valid until the next match.
func (s *regexpSearch) findMatch(from int, sticky bool) (groups []int) {
	if s.text.UTF16 != nil {
		groups = s.utf16Matcher.Find(s.program, s.text.UTF16, from, sticky)
	} else {
		groups = s.asciiMatcher.Find(s.program, s.text.ASCII, from, sticky)
	}
	if len(groups) == 2 && len(s.lastGroups) == 2 { // avoids a call to memmove
		s.lastText = s.text.String
		s.lastGroups[0] = groups[0]
		s.lastGroups[1] = groups[1]
	} else if groups != nil {
		s.lastText = s.text.String
		s.lastGroups = append(s.lastGroups[:0], groups...)
	}
	return groups
}

// nextMatch finds one match as exec does. With the g or y flag, it starts at lastIndex and updates it.
func (s *regexpSearch) nextMatch() []int {
	if !s.Global && !s.Sticky {
		return s.findMatch(0, false)
	}
	from := min(max(s.regexp.Object().Get("lastIndex").ToInteger(), 0), int64(s.text.Length())+1)
	groups := s.findMatch(int(from), s.Sticky)
	if groups == nil {
		s.setLastIndex(0)
	} else {
		s.setLastIndex(groups[1])
	}
	return groups
}

// allMatches yields every match of a global regular expression.
func (s *regexpSearch) allMatches(yield func(groups []int) bool) {
	s.setLastIndex(0)
	for groups := s.findMatch(0, s.Sticky); groups != nil; {
		from := groups[1]
		if from == groups[0] {
			from = s.advanceIndex(from)
		}
		if !yield(groups) {
			return
		}
		groups = s.findMatch(from, s.Sticky)
	}
}

// advanceIndex returns the index of the character after position. With the u flag, a surrogate pair is one character.
func (s *regexpSearch) advanceIndex(position int) int {
	if s.Unicode && pattern.SplitsSurrogatePair(s.text.UTF16, position+1) {
		return position + 2
	}
	return position + 1
}

func (s *regexpSearch) setLastIndex(index int) {
	gojaunsafe.Must(s.regexp.Object().Set("lastIndex", index))
}

// appendGroups appends the text of each group to values, or undefined for an unmatched group.
func (s *regexpSearch) appendGroups(values []goja.Value, groups []int) []goja.Value {
	for i := 0; i < len(groups); i += 2 {
		if groups[i] < 0 {
			values = append(values, goja.Undefined())
		} else {
			values = append(values, s.texts.Substring(&s.text, groups[i], groups[i+1]))
		}
	}
	return values
}

// newGroupsObject returns an object that maps group names to values, or undefined if the pattern has no named groups.
func (s *regexpSearch) newGroupsObject(values []goja.Value) goja.Value {
	if s.program.GroupNames == nil {
		return goja.Undefined()
	}
	object := s.vm.CreateObject(nil)
	for i, name := range s.program.GroupNames {
		// Groups in different alternatives may have the same name.
		if name != "" && (!goja.IsUndefined(values[i]) || object.Get(name) == nil) {
			gojaunsafe.DefineData(object, name, values[i])
		}
	}
	return object
}
