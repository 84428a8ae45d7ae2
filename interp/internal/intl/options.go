package intl

import (
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// An optionReader reads and validates the options argument of a constructor or a method.
type optionReader struct {
	*realm
	callerName string       // for error messages
	object     *goja.Object // nil if the argument is undefined
}

func (r *realm) newOptionReader(callerName string, argument goja.Value) optionReader {
	o := optionReader{realm: r, callerName: callerName}
	if !goja.IsUndefined(argument) {
		o.object = argument.ToObject(r.vm)
	}
	return o
}

// get returns the value of the option, or nil if it is undefined.
func (o optionReader) get(name string) goja.Value {
	if o.object == nil {
		return nil
	}
	if value := o.object.Get(name); value != goja.Undefined() {
		return value
	}
	return nil
}

func (o optionReader) getString(name string) (text string, set bool) {
	if value := o.get(name); value != nil {
		return o.toString(value), true
	}
	return "", false
}

func (o optionReader) getEnum(name, defaultValue string, values ...string) string {
	text, set := o.getString(name)
	if !set {
		return defaultValue
	}
	if !slices.Contains(values, text) {
		panic(o.newRangeError("Value %s out of range for %s options property %s; use %s", quoteTruncated(text), o.callerName, name, formatChoices(values)))
	}
	return text
}

func formatChoices(values []string) string {
	last := len(values) - 1
	return `"` + strings.Join(values[:last], `", "`) + `" or "` + values[last] + `"`
}

func (o optionReader) getBool(name string, defaultValue bool) bool {
	if value := o.get(name); value != nil {
		return value.ToBoolean()
	}
	return defaultValue
}

func (o optionReader) getInt(name string, minValue, maxValue, defaultValue int) int {
	value := o.get(name)
	if value == nil {
		return defaultValue
	}
	n := value.ToFloat()
	if !(float64(minValue) <= n && n <= float64(maxValue)) {
		panic(o.newRangeError("%s value is out of range; use %d to %d", name, minValue, maxValue))
	}
	return int(math.Floor(n))
}

// requireValue throws a RangeError if the option is set to any value other than supported.
func (o optionReader) requireValue(name, supported string) {
	if text, set := o.getString(name); set && !strings.EqualFold(text, supported) {
		panic(o.newUnsupportedError(name+" "+quoteTruncated(text), "leave it out or use "+quoteTruncated(supported)))
	}
}
