package builtins

import (
	"math"
	"slices"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

func (r *regexpState) test(s *regexpSearch, _ goja.Value) goja.Value {
	groups := s.nextMatch()
	return r.vm.ToValue(groups != nil)
}

// search implements RegExp.prototype[Symbol.search].
func (r *regexpState) search(s *regexpSearch, _ goja.Value) goja.Value {
	groups := s.findMatch(0, s.Sticky)
	if groups != nil {
		return r.vm.ToValue(groups[0])
	}
	return r.vm.ToValue(-1)
}

func (r *regexpState) exec(s *regexpSearch, _ goja.Value) goja.Value {
	groups := s.nextMatch()
	if groups == nil {
		return goja.Null()
	}
	values := s.appendGroups(make([]goja.Value, 0, s.program.GroupCount), groups)
	result := r.arrays.New(values)
	gojaunsafe.DefineData(result, "index", r.vm.ToValue(groups[0]))
	gojaunsafe.DefineData(result, "input", s.text.String)
	gojaunsafe.DefineData(result, "groups", s.newGroupsObject(values))
	if r.extraFlags[s.regexp.Compiled()].hasIndices {
		gojaunsafe.DefineData(result, "indices", s.newIndicesArray(groups))
	}
	return result
}

func (s *regexpSearch) newIndicesArray(groups []int) goja.Value {
	pairs := make([]goja.Value, s.program.GroupCount)
	for i := range pairs {
		pairs[i] = goja.Undefined()
		if groups[2*i] >= 0 {
			pairs[i] = s.vm.NewArray(groups[2*i], groups[2*i+1])
		}
	}
	indices := s.arrays.New(pairs)
	gojaunsafe.DefineData(indices, "groups", s.newGroupsObject(pairs))
	return indices
}

func (r *regexpState) match(s *regexpSearch, _ goja.Value) goja.Value {
	if !s.Global {
		return r.exec(s, nil)
	}
	values := r.scratchValues[:0]
	for groups := range s.allMatches {
		values = s.appendGroups(values, groups[:2])
	}
	if len(values) == 0 {
		return goja.Null()
	}
	return r.newArrayFromScratch(values)
}

func (r *regexpState) split(s *regexpSearch, limitValue goja.Value) goja.Value {
	limit := int64(math.MaxUint32)
	length := s.text.Length()
	if goja.IsNumber(limitValue) {
		limit = limitValue.ToInteger()
	}
	if limit <= 0 || limit > math.MaxUint32 || length == 0 || !goja.IsNumber(limitValue) && !goja.IsUndefined(limitValue) ||
		s.regexp.Object().Get("constructor") != r.constructor || r.constructor.GetSymbol(goja.SymSpecies) != r.constructor {
		return nil
	}
	values := r.scratchValues[:0]
	start := 0
	for from := 0; int64(len(values)) < limit; {
		groups := s.findMatch(from, false)
		switch {
		case groups == nil || groups[0] >= length:
			return r.newArrayFromScratch(append(values, r.texts.Substring(&s.text, start, length)))
		case groups[1] == start:
			from = s.advanceIndex(start)
		default:
			values = s.appendGroups(append(values, r.texts.Substring(&s.text, start, groups[0])), groups[2:])
			start = groups[1]
			from = groups[1]
		}
	}
	return r.newArrayFromScratch(values[:limit])
}

// newArrayFromScratch returns an array with a copy of values, and keeps the buffer of values for the next call.
func (r *regexpState) newArrayFromScratch(values []goja.Value) goja.Value {
	elements := slices.Clone(values)
	clear(values)
	r.scratchValues = values
	return r.arrays.New(elements)
}

func (r *regexpState) replace(s *regexpSearch, replacement goja.Value) goja.Value {
	template, isTemplate := replacement.(goja.String)
	replacer := asFunction(replacement)
	if !isTemplate && replacer == nil {
		return nil
	}
	var out goja.StringBuilder
	var parts []templatePart
	var arguments []goja.Value
	if isTemplate {
		parts = s.parseTemplate(template)
	}
	copied := 0
	replaced := false
	write := func(groups []int) {
		if !replaced {
			out.Grow(s.text.Length())
		}
		out.WriteSubstring(s.text.String, copied, max(copied, groups[0]))
		copied = groups[1]
		replaced = true
		if isTemplate {
			s.expandTemplate(&out, template, parts, groups)
			return
		}
		arguments = append(s.appendGroups(arguments[:0], groups), r.vm.ToValue(groups[0]), s.text.String)
		if s.program.GroupNames != nil {
			arguments = append(arguments, s.newGroupsObject(arguments))
		}
		out.WriteString(toString(r.vm, replacer(goja.FunctionCall{This: goja.Undefined(), Arguments: arguments})))
	}
	if s.Global {
		for groups := range s.allMatches {
			write(groups)
		}
	} else {
		groups := s.nextMatch()
		if groups != nil {
			write(groups)
		}
	}
	if !replaced {
		return s.text.String
	}
	out.WriteSubstring(s.text.String, copied, s.text.Length())
	return out.String()
}

// A templatePart is a literal range of a replacement template, followed by an optional $ substitution.
type templatePart struct {
	start, end int
	group      int // a group number, noGroup, matchPrefix or matchSuffix
}

const (
	noGroup = -1 - iota
	matchPrefix
	matchSuffix
)

func (s *regexpSearch) parseTemplate(template goja.String) (parts []templatePart) {
	start := 0
	length := template.Length()
	addPart := func(dollar, next, group int) {
		parts = append(parts, templatePart{start, dollar, group})
		start = next
	}
	digitAt := func(i int) int {
		if i < length && template.CharAt(i)-'0' < 10 {
			return int(template.CharAt(i) - '0')
		}
		return -1
	}
	for i := 0; i < length-1; i = max(i+1, start) {
		if template.CharAt(i) != '$' {
			continue
		}
		c := template.CharAt(i + 1)
		firstDigit := digitAt(i + 1)
		secondDigit := digitAt(i + 2)
		switch {
		case c == '$':
			addPart(i+1, i+2, noGroup)
		case c == '&':
			addPart(i, i+2, 0)
		case c == '`':
			addPart(i, i+2, matchPrefix)
		case c == '\'':
			addPart(i, i+2, matchSuffix)
		case firstDigit >= 0 && secondDigit >= 0 && 0 < 10*firstDigit+secondDigit && 10*firstDigit+secondDigit < s.program.GroupCount:
			addPart(i, i+3, 10*firstDigit+secondDigit)
		case 0 < firstDigit && firstDigit < s.program.GroupCount:
			addPart(i, i+2, firstDigit)
		case c == '<' && s.program.GroupNames != nil:
			end := i + 2
			for end < length && template.CharAt(end) != '>' {
				end++
			}
			if end == length {
				break
			}
			groupName := template.Substring(i+2, end).String()
			addPart(i, end+1, noGroup)
			for group, name := range s.program.GroupNames {
				if name == groupName && name != "" { // at most one of the groups with the same name matches
					addPart(start, start, group)
				}
			}
		}
	}
	return append(parts, templatePart{start, length, noGroup})
}

func (s *regexpSearch) expandTemplate(out *goja.StringBuilder, template goja.String, parts []templatePart, groups []int) {
	for _, part := range parts {
		out.WriteSubstring(template, part.start, part.end)
		switch group := part.group; {
		case group == matchPrefix:
			out.WriteSubstring(s.text.String, 0, groups[0])
		case group == matchSuffix:
			out.WriteSubstring(s.text.String, groups[1], s.text.Length())
		case group >= 0 && groups[2*group] >= 0:
			out.WriteSubstring(s.text.String, groups[2*group], groups[2*group+1])
		}
	}
}
