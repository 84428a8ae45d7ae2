package intl

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/sentences"
	"github.com/clipperhouse/uax29/v2/words"
	"github.com/dop251/goja"
)

type segmenter struct {
	locale      *locale
	granularity string
}

func addSegmenter(r *realm, intl *goja.Object) {
	c := newServiceClass(r, intl, "Segmenter", func(l *locale, o optionReader) segmenter {
		return segmenter{l, o.getEnum("granularity", "grapheme", "grapheme", "word", "sentence")}
	}, func(s segmenter) *goja.Object {
		return r.newObject("locale", s.locale.tag, "granularity", s.granularity)
	})
	c.defineMethod("segment", 1, func(s segmenter, call goja.FunctionCall) goja.Value {
		input, ok := call.Argument(0).(goja.String)
		if !ok {
			input = r.vm.ToValue(r.toString(call.Argument(0))).(goja.String)
		}
		return r.newSegments(s, input)
	})
}

// findBoundaries returns the start offset of each segment, followed by the length of text, in UTF-16 code units.
func (r *realm) findBoundaries(s segmenter, text string) []int {
	var iterator interface {
		Next() bool
		Value() string
	}
	switch s.granularity {
	case "grapheme":
		iterator = graphemes.FromString(text)
	case "sentence":
		iterator = sentences.FromString(text)
	default:
		if strings.ContainsFunc(text, needsDictionary) {
			panic(r.newUnsupportedError("Finding the words of Chinese, Japanese, Thai, Lao, Khmer or Burmese text", `use granularity "grapheme" or "sentence"`))
		}
		iterator = words.FromString(strings.Map(func(c rune) rune {
			if '가' <= c && c <= '힣' { // like katakana, Hangul forms words only with its own script
				return 'ア'
			}
			return c
		}, text))
	}
	boundaries := []int{0}
	for offset := 0; iterator.Next(); {
		for _, c := range iterator.Value() {
			offset += utf16.RuneLen(c)
		}
		boundaries = append(boundaries, offset)
	}
	return boundaries
}

func needsDictionary(c rune) bool {
	return c > unicode.MaxLatin1 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func (r *realm) newSegments(s segmenter, input goja.String) *goja.Object {
	boundaries := r.findBoundaries(s, input.String())
	newSegment := func(i int) goja.Value {
		text := input.Substring(boundaries[i], boundaries[i+1])
		data := r.newObject("segment", text, "index", boundaries[i], "input", input)
		if s.granularity == "word" {
			r.addProperties(data, "isWordLike", isWordLike(text.String()))
		}
		return data
	}
	segments := r.vm.NewObject()
	r.defineFunction(segments, "containing", 1, func(call goja.FunctionCall) goja.Value {
		offset := call.Argument(0).ToInteger()
		if offset < 0 || offset >= int64(input.Length()) {
			return goja.Undefined()
		}
		after, _ := slices.BinarySearch(boundaries, int(offset)+1)
		return newSegment(after - 1)
	})
	iterate := r.newFunction("[Symbol.iterator]", 0, func(goja.FunctionCall) goja.Value {
		iterator := r.vm.CreateObject(r.invokeMethod(r.vm.NewArray(), "values").ToObject(r.vm).Prototype().Prototype())
		next := 0
		r.defineFunction(iterator, "next", 0, func(goja.FunctionCall) goja.Value {
			if next == len(boundaries)-1 {
				return r.newObject("value", goja.Undefined(), "done", true)
			}
			next++
			return r.newObject("value", newSegment(next-1), "done", false)
		})
		return iterator
	})
	_ = segments.DefineDataPropertySymbol(goja.SymIterator, iterate, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE) // cannot fail on a new object
	return segments
}

func isWordLike(segment string) bool {
	return strings.HasPrefix(segment, "__") || strings.ContainsFunc(segment, func(c rune) bool {
		return unicode.In(c, unicode.L, unicode.Nd, unicode.Nl)
	})
}
