package intl

import (
	"fmt"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/collation"
	"github.com/codemode/codemode/interp/internal/intl/datetime"
	"github.com/codemode/codemode/interp/internal/intl/number"
	"github.com/codemode/codemode/interp/internal/intl/parts"
)

// A realm creates JavaScript values for one runtime, and caches locales, time zones and formatters between calls.
// Its methods throw JavaScript exceptions by panicking, as goja's built-ins do.
type realm struct {
	vm        *goja.Runtime
	texts     *gojaunsafe.StringAllocator
	buffer    parts.Buffer
	localZone *datetime.Zone

	locales       cache[string, *locale]
	zones         cache[string, *datetime.Zone]
	numberFormats cache[formatKey[number.Options], *number.Format]
	dateFormats   cache[formatKey[datetime.Options], *datetime.Format]
	collators     cache[formatKey[collation.Options], *collation.Collator]
}

func newRealm(vm *goja.Runtime) *realm {
	return &realm{vm: vm, texts: gojaunsafe.NewStringAllocator(vm)}
}

type formatKey[Options any] struct {
	locale  *locale
	options Options
}

type cache[K comparable, V any] map[K]V

func (c *cache[K, V]) getOrBuild(key K, build func() V) V {
	const maxEntries = 1000
	value, ok := (*c)[key]
	if !ok {
		value = build()
		if *c == nil || len(*c) == maxEntries {
			*c = cache[K, V]{}
		}
		(*c)[key] = value
	}
	return value
}

func (r *realm) newRangeError(format string, args ...any) *goja.Object {
	message := fmt.Sprintf(format, args...)
	exception, err := r.vm.New(r.vm.Get("RangeError"), r.vm.ToValue(message))
	if err != nil { // the script replaced the constructor
		return r.vm.NewTypeError("%s", message)
	}
	return exception
}

// newUnsupportedError returns the RangeError for a feature that Node.js supports and this package does not.
func (r *realm) newUnsupportedError(feature, remedy string) *goja.Object {
	return r.newRangeError("%s is not supported here; %s", feature, remedy)
}

// quoteTruncated quotes the first 60 characters of text, for an error message.
func quoteTruncated(text string) string {
	return strconv.Quote(fmt.Sprintf("%.60s", text))
}

// toString implements the ToString operation of ECMAScript.
func (r *realm) toString(value goja.Value) string {
	if _, ok := value.(*goja.Symbol); ok {
		panic(r.vm.NewTypeError("Cannot convert a Symbol value to a string"))
	}
	return value.String()
}

// coerceThisToString converts the receiver of a String.prototype method to a string.
func (r *realm) coerceThisToString(call goja.FunctionCall, method string) string {
	if goja.IsUndefined(call.This) || goja.IsNull(call.This) {
		panic(r.vm.NewTypeError("String.prototype.%s called on null or undefined", method))
	}
	return r.toString(call.This)
}

// invokeMethod calls this[name](...args), and propagates any exception.
func (r *realm) invokeMethod(this goja.Value, name string, args ...goja.Value) goja.Value {
	function, ok := goja.AssertFunction(this.ToObject(r.vm).Get(name))
	if !ok {
		panic(r.vm.NewTypeError("%s is not a function", name))
	}
	result, err := function(this, args...)
	gojaunsafe.Must(err)
	return result
}

func (r *realm) newStringArray(items []string) *goja.Object {
	values := make([]goja.Value, len(items))
	for i, item := range items {
		values[i] = r.vm.ToValue(item)
	}
	return gojaunsafe.NewArrayAllocator(r.vm).New(values)
}

// newObject creates an object. pairs alternates property names and values.
func (r *realm) newObject(pairs ...any) *goja.Object {
	return r.addProperties(r.vm.NewObject(), pairs...)
}

func (r *realm) addProperties(object *goja.Object, pairs ...any) *goja.Object {
	for i := 0; i < len(pairs); i += 2 {
		gojaunsafe.DefineData(object, pairs[i].(string), r.vm.ToValue(pairs[i+1]))
	}
	return object
}

// resetBuffer clears and returns the realm's shared buffer. The caller must read the result before any script code
// runs, because a reentrant call reuses the buffer.
func (r *realm) resetBuffer() *parts.Buffer {
	r.buffer.Reset()
	return &r.buffer
}

func (r *realm) newString(formatted *parts.Buffer) goja.Value {
	return r.texts.New(formatted.String())
}

// newPartsArray returns the result of formatToParts. extra alternates the names and values of properties that are
// added to each non-literal part.
func (r *realm) newPartsArray(formatted *parts.Buffer, extra ...any) goja.Value {
	var all []goja.Value
	for p := range formatted.All() {
		part := r.newObject("type", p.Kind, "value", p.Value)
		if p.Source != "" {
			r.addProperties(part, "source", p.Source)
		}
		if p.Kind != parts.Literal {
			r.addProperties(part, extra...)
		}
		all = append(all, part)
	}
	return gojaunsafe.NewArrayAllocator(r.vm).New(all)
}
