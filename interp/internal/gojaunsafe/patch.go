package gojaunsafe

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// A Patch adds or replaces a built-in property on its first access.
type Patch struct {
	Name string

	// Build returns the new value. existing is the current value, or nil if the property does not exist.
	Build func(vm *goja.Runtime, existing goja.Value) goja.Value
}

// Patches is an immutable list of patches for one built-in object, such as the global object or String.prototype.
// goja initializes the properties of such an object lazily, from a template that all runtimes share. Apply replaces
// the object's template pointer, so no value is built until a script accesses it.
type Patches struct {
	list      []Patch
	templates sync.Map // original *objectTemplate to patched *objectTemplate
}

// NewPatches returns a list that is safe for concurrent use by many runtimes.
func NewPatches(list ...Patch) *Patches { return &Patches{list: list} }

// Apply patches target, which must be a built-in object that goja builds from a template.
// The properties are writable, configurable and not enumerable.
func (p *Patches) Apply(vm *goja.Runtime, target *goja.Object) {
	types := gojaLayout()
	header := objectHeader(target)
	if header.itab != types.templated && header.itab != types.templatedArray {
		panic("gojaunsafe: Patches.Apply requires a templated built-in object, got " + implementationType(target).String())
	}
	o := (*templatedObject)(header.data)
	baseTemplate := o.tmpl
	var initialized []Patch
	for _, patch := range p.list {
		if _, ok := o.values[unistring.String(patch.Name)]; ok {
			initialized = append(initialized, patch)
		}
	}
	o.tmpl = p.patchedTemplate(baseTemplate)
	if o.propNames != nil { // the object has already copied the template's property names
		added := o.tmpl.propNames[len(baseTemplate.propNames):]
		o.propNames = slices.Grow(slices.Clip(o.propNames), len(added))
		for _, name := range added {
			if o.values[name] == nil {
				o.propNames = append(o.propNames, name)
			}
		}
	}
	for _, patch := range initialized {
		patch.defineEagerly(vm, target)
	}
}

func (p Patch) defineEagerly(vm *goja.Runtime, target *goja.Object) {
	DefineBuiltin(target, p.Name, p.Build(vm, target.Get(p.Name)))
}

func (p *Patches) patchedTemplate(base *objectTemplate) *objectTemplate {
	if cached, ok := p.templates.Load(base); ok {
		return cached.(*objectTemplate)
	}
	types := gojaLayout()
	clone := reflect.New(types.templateType)
	clone.Elem().Set(reflect.NewAt(types.templateType, reflect.ValueOf(base).UnsafePointer()).Elem())
	t := (*objectTemplate)(clone.UnsafePointer())
	t.propNames = slices.Clone(base.propNames)
	t.props = maps.Clone(base.props)
	for _, patch := range p.list {
		name := unistring.String(patch.Name)
		original := t.props[name]
		if original == nil {
			t.propNames = append(t.propNames, name)
		}
		t.props[name] = func(vm *goja.Runtime) goja.Value {
			var existing goja.Value
			if original != nil {
				existing = original(vm)
				if header := valueHeader(existing); header.itab == types.property {
					existing = (*valueProperty)(header.data).value
				}
			}
			property := reflect.New(types.propertyType)
			fields := (*valueProperty)(property.UnsafePointer())
			fields.value = patch.Build(vm, existing)
			fields.writable = true
			fields.configurable = true
			return property.Interface().(goja.Value)
		}
	}
	cached, _ := p.templates.LoadOrStore(base, t)
	return cached.(*objectTemplate)
}
