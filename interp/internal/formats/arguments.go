package formats

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// readText returns the text argument of function, without a byte-order mark.
func (r *Realm) readText(function string, value goja.Value) string {
	return strings.TrimPrefix(r.readExactText(function, value), "\uFEFF")
}

// readExactText returns a string, or decodes a Uint8Array of UTF-8, or of UTF-16 with a byte-order mark.
func (r *Realm) readExactText(function string, value goja.Value) string {
	if goja.IsString(value) {
		return value.String()
	}
	object, isObject := value.(*goja.Object)
	if !isObject {
		panic(r.vm.NewTypeError("%s takes a string, and got %s", function, truncate.Text(value.String(), 40)))
	}
	var data []byte
	if object.Get("BYTES_PER_ELEMENT") != nil {
		data, _ = object.Export().([]byte)
	}
	if data == nil {
		panic(r.vm.NewTypeError("%s takes a string, and got an object. Pass the property that holds the text; a tool's JSON result arrives already parsed.", function))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(decoded) {
		panic(r.vm.NewTypeError(`%s got bytes that are not UTF-8. Decode them first, as in new TextDecoder("windows-1252").decode(bytes).`, function))
	}
	return gojaunsafe.AsString(decoded)
}

// An optionReader reads the options argument of a function.
type optionReader struct {
	realm    *Realm
	function string
	object   *goja.Object // nil if the argument is absent
}

// readOptions throws for an option that is in neither supported nor tolerated, because ignoring it could give a wrong result.
// tolerated lists the options of npm packages that need no mention in the error.
func (r *Realm) readOptions(function string, value goja.Value, supported []string, tolerated ...string) optionReader {
	options := optionReader{realm: r, function: function}
	if isNullish(value) {
		return options
	}
	options.object, _ = value.(*goja.Object)
	if options.object == nil {
		panic(r.vm.NewTypeError("The options of %s must be an object: {%s}", function, strings.Join(supported, ", ")))
	}
	for _, name := range options.object.Keys() {
		if !slices.Contains(supported, name) && !slices.Contains(tolerated, name) {
			panic(r.vm.NewTypeError("%s has no option %q. Its options are {%s}.", function, truncate.Text(name, 40), strings.Join(supported, ", ")))
		}
	}
	return options
}

// readValue returns the value of the option name, or nil if it is absent, null or undefined.
func (o optionReader) readValue(name string) goja.Value {
	if o.object == nil {
		return nil
	}
	value := o.object.Get(name)
	if isNullish(value) {
		return nil
	}
	return value
}

func (o optionReader) readString(name, fallback string) string {
	value := o.readValue(name)
	if value == nil {
		return fallback
	}
	if !goja.IsString(value) {
		panic(o.realm.vm.NewTypeError("The option %s of %s must be a string", name, o.function))
	}
	return value.String()
}

func (o optionReader) readBoolean(name string, fallback bool) bool {
	value := o.readValue(name)
	if value == nil {
		return fallback
	}
	return value.ToBoolean()
}

func (o optionReader) readCount(name string, fallback int) int {
	const maxCount = 1 << 29
	value := o.readValue(name)
	if value == nil {
		return fallback
	}
	if !goja.IsNumber(value) || goja.IsNaN(value) || value.ToFloat() < 0 {
		panic(o.realm.vm.NewTypeError("The option %s of %s must be a number that is not negative", name, o.function))
	}
	return int(min(value.ToFloat(), maxCount))
}

// readNames returns the elements of the option name as strings, or nil unless it is an array.
func (o optionReader) readNames(name string) []string {
	array, isObject := o.readValue(name).(*goja.Object)
	if !isObject || !gojaunsafe.IsArray(array) {
		return nil
	}
	names := []string{}
	o.realm.vm.ForOf(array, func(element goja.Value) bool {
		if _, isObject := element.(*goja.Object); isObject {
			panic(o.realm.vm.NewTypeError("The option %s of %s must be an array of strings", name, o.function))
		}
		names = append(names, element.String())
		return true
	})
	return names
}

func isNullish(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}
