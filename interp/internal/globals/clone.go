package globals

import (
	"strconv"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// maxCloneDepth is greater than the depth at which structuredClone overflows the stack in Node.js.
const maxCloneDepth = 10_000

// A cloner implements structuredClone. It copies plain objects and arrays in Go, and delegates built-in classes to js/clone.js.
type cloner struct {
	*realm
	objectPrototype *goja.Object
	copies          map[*goja.Object]goja.Value
	depth           int
}

func (r *realm) structuredClone(call goja.FunctionCall) goja.Value {
	if len(call.Arguments) == 0 {
		panic(r.vm.NewTypeError("structuredClone takes a value"))
	}
	c := cloner{realm: r, objectPrototype: r.vm.NewObject().Prototype(), copies: map[*goja.Object]goja.Value{}}
	return c.clone(call.Argument(0))
}

func (c *cloner) clone(value goja.Value) goja.Value {
	object, isObject := value.(*goja.Object)
	if !isObject {
		if _, isSymbol := value.(*goja.Symbol); isSymbol {
			return c.call(c.loadModule("clone").Get("throwDataCloneError"), nil, value)
		}
		return value
	}
	if existing := c.copies[object]; existing != nil {
		return existing
	}
	c.depth++
	if c.depth > maxCloneDepth {
		panic(c.construct("RangeError", c.vm.ToValue("structuredClone: the value is nested too deeply")))
	}
	defer func() { c.depth-- }()
	switch prototype := object.Prototype(); {
	case gojaunsafe.IsArray(object):
		return c.cloneArray(object)
	case prototype != c.objectPrototype && prototype != nil:
		result := c.cloneBuiltIn(object)
		if !goja.IsUndefined(result) {
			return result
		}
	}
	result := c.vm.NewObject()
	c.copies[object] = result
	c.copyProperties(result, object, object.Keys())
	return result
}

func (c *cloner) cloneArray(array *goja.Object) goja.Value {
	keys := array.Keys()
	length := array.Get("length")
	count := int(length.ToInteger())
	if count > len(keys) || count > 0 && keys[count-1] != strconv.Itoa(count-1) { // it has holes
		count = 0
	}
	elements := make([]goja.Value, count)
	result := c.vm.NewArray()
	c.copies[array] = result
	for i := range elements {
		elements[i] = array.GetIdx(int64(i))
		if elements[i] == nil { // a getter removed it
			elements[i] = goja.Undefined()
		}
		elements[i] = c.clone(elements[i])
	}
	gojaunsafe.AsDenseArray(result).SetElements(elements)
	c.copyProperties(result, array, keys[count:])
	gojaunsafe.Must(result.Set("length", length))
	return result
}

func (c *cloner) copyProperties(to, from *goja.Object, keys []string) {
	for _, key := range keys {
		if value := from.Get(key); value != nil {
			gojaunsafe.DefineData(to, key, c.clone(value))
		}
	}
}

// cloneBuiltIn copies an instance of a built-in class. It returns undefined for any other object, which is copied as plain data.
func (c *cloner) cloneBuiltIn(object *goja.Object) goja.Value {
	module := c.loadModule("clone")
	result := c.call(module.Get("createShallowCopy"), nil, object)
	if !goja.IsUndefined(result) {
		c.copies[object] = result
		c.call(module.Get("copyContents"), nil, result, object, c.vm.ToValue(func(call goja.FunctionCall) goja.Value { return c.clone(call.Argument(0)) }))
	}
	return result
}
