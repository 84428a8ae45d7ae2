package builtins

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// fastShift runs in constant time. goja's shift moves every element, which makes draining a queue quadratic.
func fastShift(_ *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		array := gojaunsafe.AsDenseArray(call.This)
		if array == nil || len(array.Elements()) == 0 || array.Elements()[0] == nil {
			return original(call)
		}
		elements := array.Elements()
		first := elements[0]
		elements[0] = nil
		array.SetElements(elements[1:])
		return first
	}
}

// fastPop updates the array's element count. goja's pop does not, so its other methods then treat
// the array as having holes and use their slow paths.
func fastPop(_ *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		array := gojaunsafe.AsDenseArray(call.This)
		if array == nil || len(array.Elements()) == 0 {
			return original(call)
		}
		elements := array.Elements()
		end := len(array.Elements()) - 1
		last := elements[end]
		if last == nil {
			return original(call)
		}
		elements[end] = nil
		array.SetElements(elements[:end])
		return last
	}
}

// fastUnshift moves all elements with one copy.
func fastUnshift(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		array := gojaunsafe.AsDenseArray(call.This)
		if array == nil || slices.Contains(call.Arguments, nil) {
			return original(call)
		}
		array.SetElements(slices.Insert(array.Elements(), 0, call.Arguments...))
		return vm.ToValue(len(array.Elements()))
	}
}

func fastSort(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	return func(call goja.FunctionCall) goja.Value {
		elements, ok := sortElements(vm, call)
		if !ok {
			return original(normalizeComparator(vm, call))
		}
		if array := gojaunsafe.AsDenseArray(call.This); array != nil && len(array.Elements()) == len(elements) {
			array.SetElements(elements)
			return call.This
		}
		for i, element := range elements { // the comparator modified the array
			gojaunsafe.Must(call.This.ToObject(vm).Set(strconv.Itoa(i), element))
		}
		return call.This
	}
}

func fastToSorted(vm *goja.Runtime, original gojaunsafe.Function) gojaunsafe.Function {
	arrays := gojaunsafe.NewArrayAllocator(vm)
	return func(call goja.FunctionCall) goja.Value {
		if elements, ok := sortElements(vm, call); ok {
			return arrays.New(elements)
		}
		return original(normalizeComparator(vm, call))
	}
}

// normalizeComparator wraps the comparator of call so that it returns 0 instead of -0. goja's sort treats -0 as "less",
// which reorders equal elements under a comparator such as -1 * (a - b).
func normalizeComparator(vm *goja.Runtime, call goja.FunctionCall) goja.FunctionCall {
	if compare := asFunction(call.Argument(0)); compare != nil {
		call.Arguments = []goja.Value{vm.ToValue(func(pair goja.FunctionCall) goja.Value {
			if order := compare(pair).ToFloat(); order != 0 {
				return vm.ToValue(order)
			}
			return vm.ToValue(0)
		})}
	}
	return call
}

// sortElements returns a sorted copy of the elements of call.This. It returns false unless that is an array without holes
// and the comparator is a function or undefined.
func sortElements(vm *goja.Runtime, call goja.FunctionCall) ([]goja.Value, bool) {
	array := gojaunsafe.AsDenseArray(call.This)
	compare := asFunction(call.Argument(0))
	if array == nil || slices.Contains(array.Elements(), nil) || compare == nil && !goja.IsUndefined(call.Argument(0)) {
		return nil, false
	}
	count := len(array.Elements())
	elements := slices.DeleteFunc(slices.Clone(array.Elements()), goja.IsUndefined)
	if compare == nil {
		sortByStringValue(vm, elements)
	} else {
		pair := make([]goja.Value, 2)
		mergeSort(elements, nil, func(a, b goja.Value) bool {
			pair[0] = a
			pair[1] = b
			return compare(goja.FunctionCall{This: goja.Undefined(), Arguments: pair}).ToFloat() < 0
		})
	}
	for len(elements) < count {
		elements = append(elements, goja.Undefined())
	}
	return elements, true
}

// sortByStringValue implements the default order. It converts each element to a string once, not once for each comparison.
func sortByStringValue(vm *goja.Runtime, elements []goja.Value) {
	if len(elements) < 2 {
		return
	}
	type keyed struct {
		key     goja.String
		element goja.Value
	}
	keyedElements := make([]keyed, len(elements))
	for i, element := range elements {
		keyedElements[i] = keyed{toString(vm, element), element}
	}
	mergeSort(keyedElements, nil, func(a, b keyed) bool { return a.key.CompareTo(b.key) < 0 })
	for i := range keyedElements {
		elements[i] = keyedElements[i].element
	}
}

// mergeSort is a stable sort that minimizes comparisons, because each one calls into the script; Go's in-place stable
// sort makes more. Like V8's sort, it only tests whether the later of two elements is less than the earlier one, so a
// comparator that never returns 0 gives the same order as in Node.js. It returns buffer, possibly grown, for reuse.
func mergeSort[E any](elements, buffer []E, less func(later, earlier E) bool) []E {
	if len(elements) < 2 {
		return buffer
	}
	middle := len(elements) / 2
	buffer = mergeSort(elements[:middle], buffer, less)
	buffer = mergeSort(elements[middle:], buffer, less)
	const minLengthForSortedCheck = 9
	if len(elements) >= minLengthForSortedCheck && !less(elements[middle], elements[middle-1]) {
		return buffer
	}
	buffer = append(buffer[:0], elements[:middle]...)
	left := buffer
	right := middle
	out := 0
	for ; len(left) > 0 && right < len(elements); out++ {
		if less(elements[right], left[0]) {
			elements[out] = elements[right]
			right++
		} else {
			elements[out] = left[0]
			left = left[1:]
		}
	}
	copy(elements[out:], left)
	return buffer
}
