package jsvalue

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// Parse implements JSON.parse.
func (r *Realm) Parse(c goja.FunctionCall) goja.Value {
	source := c.Argument(0).ToString()
	text := source.String()
	if mayContainLoneSurrogate(text) {
		text = escapeLoneSurrogates(source)
	}
	doc, root, err := r.indexDocument(text, false)
	if errors.Is(err, errTooDeep) {
		panic(r.NewError("RangeError", err.Error()))
	}
	if err != nil {
		panic(r.NewError("SyntaxError", err.Error()))
	}
	if reviver, ok := goja.AssertFunction(c.Argument(1)); ok {
		holder := r.vm.NewObject()
		gojaunsafe.DefineData(holder, "", doc.decodeValue(root))
		return doc.revive(reviver, holder, "", &root)
	}
	return doc.decodeValue(root)
}

// revive applies reviver to the property name of holder, children first.
// source is the node that the value was parsed from, or nil if the reviver added the value.
func (d *document) revive(reviver goja.Callable, holder *goja.Object, name string, source *node) goja.Value {
	vm := d.realm.vm
	value := orUndefined(holder.Get(name))
	context := vm.NewObject()
	if object, ok := value.(*goja.Object); ok {
		findSource := d.newMemberLookup(source)
		for _, member := range keysToRevive(object) {
			revived := d.revive(reviver, object, member, findSource(member))
			if goja.IsUndefined(revived) {
				_ = object.Delete(member) // JSON.parse ignores a failed delete
			} else {
				gojaunsafe.DefineData(object, member, revived)
			}
		}
	} else if source != nil && !d.isContainer(*source) && value.SameAs(d.decodeValue(*source)) {
		gojaunsafe.AddProperty(context, 1, "source", d.realm.texts.New(d.text[source.start:source.end]))
	}
	return callOrThrow(reviver, holder, vm.ToValue(name), value, context)
}

// newMemberLookup returns a function that finds a member of container by its key or index. That function returns nil if there is none.
func (d *document) newMemberLookup(container *node) func(name string) *node {
	if container == nil || !d.isContainer(*container) {
		return func(string) *node { return nil }
	}
	members := d.members(*container)
	if d.text[container.start] == '[' {
		return func(name string) *node {
			if i, err := strconv.Atoi(name); err == nil && uint(i) < uint(len(members)) {
				return &members[i]
			}
			return nil
		}
	}
	byName := make(map[string]*node, len(members))
	for i, member := range members {
		byName[rawjson.Text([]byte(d.quotedKey(member)))] = &members[i]
	}
	return func(name string) *node { return byName[name] }
}

func keysToRevive(object *goja.Object) []string {
	if !gojaunsafe.IsArray(object) {
		return object.Keys()
	}
	keys := make([]string, object.Get("length").ToInteger())
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

// Stringify implements JSON.stringify.
func (r *Realm) Stringify(c goja.FunctionCall) goja.Value {
	e := encoder{Realm: r, indent: parseIndent(c.Argument(2)), out: make([]byte, 0, 64)}
	root := propertyKey{}
	if replacer, ok := c.Argument(1).(*goja.Object); ok {
		e.replacer, ok = goja.AssertFunction(replacer)
		if ok {
			root.holder = r.vm.NewObject()
			gojaunsafe.DefineData(root.holder, "", c.Argument(0))
		} else if gojaunsafe.IsArray(replacer) {
			e.allowedKeys = parseAllowedKeys(replacer)
		}
	}
	written := e.writeValue(root, c.Argument(0))
	if !written {
		return goja.Undefined()
	}
	return r.vm.ToValue(gojaunsafe.AsString(e.out))
}

func parseAllowedKeys(array *goja.Object) []string {
	keys := []string{}
	for i := range array.Get("length").ToInteger() {
		if name := orUndefined(array.GetIdx(i)); (hasClass(name, "String") || hasClass(name, "Number")) && !slices.Contains(keys, name.String()) {
			keys = append(keys, name.String())
		}
	}
	return keys
}

func parseIndent(space goja.Value) string {
	switch {
	case hasClass(space, "Number"):
		return strings.Repeat(" ", int(min(max(space.ToInteger(), 0), 10)))
	case hasClass(space, "String"):
		characters := []rune(space.String())
		return string(characters[:min(len(characters), 10)])
	}
	return ""
}

// hasClass reports whether value is a primitive or a wrapper object of class, which is "String" or "Number".
func hasClass(value goja.Value, class string) bool {
	if object, ok := value.(*goja.Object); ok {
		return object.ClassName() == class
	}
	return class == "String" && goja.IsString(value) || class == "Number" && goja.IsNumber(value)
}
