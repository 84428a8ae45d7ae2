package intl

import (
	"math"
	"sync"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/intl/jsdate"
)

const (
	dateLayout  = "Mon Jan 02 2006 "
	timeLayout  = "15:04:05 GMT-0700"
	invalidDate = "Invalid Date"
)

var getDatePatches = sync.OnceValue(func() *gojaunsafe.Patches {
	return gojaunsafe.NewPatches(
		newMethodPatch("toString", dateToString(dateLayout+timeLayout)),
		newMethodPatch("toTimeString", dateToString(timeLayout)),
		newMethodPatch("toLocaleString", dateToLocaleString("toLocaleString", defaultToDateAndTime)),
		newMethodPatch("toLocaleDateString", dateToLocaleString("toLocaleDateString", dateRequired)),
		newMethodPatch("toLocaleTimeString", dateToLocaleString("toLocaleTimeString", timeRequired)),
		newMethodPatch("getTimezoneOffset", getTimezoneOffset),
		newMethodPatch("setFullYear", newLocalSetter(jsdate.Year, jsdate.Day)),
		newMethodPatch("setMonth", newLocalSetter(jsdate.Month, jsdate.Day)),
		newMethodPatch("setDate", newLocalSetter(jsdate.Day, jsdate.Day)),
		newMethodPatch("setHours", newLocalSetter(jsdate.Hours, jsdate.Milliseconds)),
		newMethodPatch("setMinutes", newLocalSetter(jsdate.Minutes, jsdate.Milliseconds)),
		newMethodPatch("setSeconds", newLocalSetter(jsdate.Seconds, jsdate.Milliseconds)),
		newMethodPatch("setMilliseconds", newLocalSetter(jsdate.Milliseconds, jsdate.Milliseconds)),
	)
})

// patchDate returns a Date constructor that creates goja's Date objects, but uses package jsdate to parse strings
// and to convert local times.
func patchDate(vm *goja.Runtime, existing goja.Value) goja.Value {
	r := newRealm(vm)
	original := existing.ToObject(vm)
	construct, _ := goja.AssertConstructor(original)

	// Date() without new must return a string, which a constructor created through goja's API cannot do. So both
	// [[Construct]] and [[Call]] are replaced.
	date := r.newConstructor("Date", 7, nil)
	gojaunsafe.WrapConstruct(date, func(gojaunsafe.Construct) gojaunsafe.Construct {
		return func(args []goja.Value, newTarget *goja.Object) *goja.Object {
			if ms := r.resolveTimeValue(args); ms != nil {
				args = []goja.Value{ms}
			}
			created, err := construct(newTarget, args...)
			gojaunsafe.Must(err)
			return created
		}
	})
	gojaunsafe.WrapFunction(date, func(gojaunsafe.Function) gojaunsafe.Function {
		return func(goja.FunctionCall) goja.Value {
			return r.formatWithZoneName(dateLayout+timeLayout, time.UnixMilli(r.invokeMethod(original, "now").ToInteger()))
		}
	})
	gojaunsafe.DefineBuiltin(date, "now", original.Get("now"))
	r.defineFunction(date, "parse", 1, func(call goja.FunctionCall) goja.Value { return r.parseDate(call.Argument(0)) })
	gojaunsafe.DefineBuiltin(date, "UTC", original.Get("UTC"))

	prototype := original.Get("prototype").ToObject(vm)
	_ = date.DefineDataProperty("prototype", prototype, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // cannot fail on a new function
	gojaunsafe.DefineBuiltin(prototype, "constructor", date)
	getDatePatches().Apply(vm, prototype)
	return date
}

func (r *realm) parseDate(text goja.Value) goja.Value {
	return r.vm.ToValue(jsdate.Parse(r.toString(text), time.Local))
}

// resolveTimeValue converts the arguments of new Date to a time value. It returns nil if goja handles args
// correctly.
func (r *realm) resolveTimeValue(args []goja.Value) goja.Value {
	if len(args) == 0 {
		return nil
	}
	if len(args) > 1 {
		fields := jsdate.Fields{jsdate.Day: 1}
		for i, arg := range args[:min(len(args), len(fields))] {
			fields[i] = arg.ToFloat()
		}
		if year := math.Trunc(fields[jsdate.Year]); 0 <= year && year <= 99 {
			fields[jsdate.Year] = 1900 + year
		}
		return r.vm.ToValue(fields.In(time.Local))
	}
	value := args[0]
	if object, ok := value.(*goja.Object); ok && object.ClassName() == "Date" {
		if _, valid := r.getDateTime(object); !valid { // goja would copy an invalid date to a valid one
			return goja.NaN()
		}
		return nil
	} else if ok && object.GetSymbol(goja.SymToPrimitive) == nil {
		value = r.invokeMethod(object, "valueOf")
		if value == object {
			return r.parseDate(value)
		}
	}
	if goja.IsString(value) {
		return r.parseDate(value)
	}
	return value
}

// getDateTime returns the time of a Date object in the local time zone. It throws a TypeError for any other value.
func (r *realm) getDateTime(date goja.Value) (instant time.Time, valid bool) {
	if object, ok := date.(*goja.Object); !ok || object.ClassName() != "Date" {
		panic(r.vm.NewTypeError("this is not a Date object"))
	}
	instant, valid = date.Export().(time.Time)
	return instant, valid
}

// newLocalSetter creates a setter, such as setHours, whose arguments are the jsdate.Fields at indexes first to last.
func newLocalSetter(first, last int) methodFactory {
	return func(r *realm, original gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if time.Local.String() == "UTC" { // UTC has no offset transitions
				return original(call)
			}
			instant, valid := r.getDateTime(call.This)
			if !valid {
				instant = time.Unix(0, 0).UTC()
			}
			fields := jsdate.FieldsOf(instant)
			for i := range max(1, min(len(call.Arguments), last-first+1)) {
				fields[first+i] = call.Argument(i).ToFloat()
			}
			if !valid && first != jsdate.Year {
				return goja.NaN()
			}
			return r.invokeMethod(call.This, "setTime", r.vm.ToValue(fields.In(time.Local)))
		}
	}
}

// getTimezoneOffset truncates the offset to whole minutes. Offsets from before standard time include seconds.
func getTimezoneOffset(r *realm, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value { return r.vm.ToValue(math.Trunc(original(call).ToFloat())) }
}

func dateToString(layout string) methodFactory {
	return func(r *realm, _ gojaunsafe.Function) gojaunsafe.Function {
		return func(call goja.FunctionCall) goja.Value {
			if instant, valid := r.getDateTime(call.This); valid {
				return r.formatWithZoneName(layout, instant)
			}
			return r.vm.ToValue(invalidDate)
		}
	}
}

func (r *realm) formatWithZoneName(layout string, instant time.Time) goja.Value {
	return r.vm.ToValue(instant.Format(layout) + " (" + r.getLocalZone().LongName(instant) + ")")
}

func dateToLocaleString(name string, mode defaultFieldsMode) methodFactory {
	return func(r *realm, _ gojaunsafe.Function) gojaunsafe.Function {
		getFormat := cacheDefaultState(r, name, func(l *locale, o optionReader) dateTimeFormat { return newDateTimeFormat(l, o, mode) })
		return func(call goja.FunctionCall) goja.Value {
			if instant, valid := r.getDateTime(call.This); valid {
				return r.newDateString(r.writeDate(getFormat(call.Argument(0), call.Argument(1)), instant))
			}
			return r.vm.ToValue(invalidDate)
		}
	}
}
