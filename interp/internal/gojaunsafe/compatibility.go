package gojaunsafe

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dop251/goja"
)

// RequiredGojaVersion is the version of goja that the mirror types describe. It must equal the version in go.mod.
const RequiredGojaVersion = "v0.0.0-20261203221755-2444fb574d84"

// CheckLayout returns an error if a mirror type does not match the goja that is linked into the program.
// After such an error, every function of this package that uses a mirror type panics with it.
func CheckLayout() error {
	_, err := loadLayout()
	return err
}

// A layout identifies the private types of the linked goja.
type layout struct {
	// Interface tables of the types that implement a goja.Object.
	plain, dynamic, templated, templatedArray, native, array, arrayIterator, regexp, guarded, mapObject unsafe.Pointer

	// Interface tables of the types that implement a goja.Value.
	ascii, unicode, imported, property unsafe.Pointer

	templateType, propertyType      reflect.Type
	iterNextType, getPropCalleeType reflect.Type // instructions

	valueIterationKind    int     // arrayIterObject.kind of an iterator that yields values without keys
	machineOffset         uintptr // offset in goja.Runtime of its *machine
	stringSingletonOffset uintptr // offset in goja.Runtime of the wrapper object that all primitive strings share
}

var loadLayout = sync.OnceValues(func() (*layout, error) {
	detected, err := detectLayout()
	if err != nil {
		return nil, fmt.Errorf("incompatible version of github.com/dop251/goja: codemode requires %s: %w", RequiredGojaVersion, err)
	}
	return detected, nil
})

// gojaLayout returns the verified layout. It panics if CheckLayout fails, because using a mismatched mirror would corrupt memory.
var gojaLayout = sync.OnceValue(func() *layout {
	detected, err := loadLayout()
	Must(err)
	return detected
})

// detectLayout inspects sample values. It verifies each mirror type by reflection before it reads memory through it.
func detectLayout() (*layout, error) {
	if err := checkMirror[objectPrefix](reflect.TypeFor[*goja.Object]()); err != nil {
		return nil, err
	}
	vm := goja.New()
	detected := &layout{}
	for _, detect := range []func(*goja.Runtime) error{detected.detectObjectTypes, detected.detectValueTypes, detected.detectInstructionTypes} {
		if err := detect(vm); err != nil {
			return nil, err
		}
	}
	return detected, nil
}

func (l *layout) detectObjectTypes(vm *goja.Runtime) error {
	regexp, regexpErr := vm.New(vm.Get("RegExp"))
	mapInstance, mapErr := vm.New(vm.Get("Map"))
	if err := errors.Join(regexpErr, mapErr); err != nil {
		return err
	}
	global := vm.GlobalObject()
	plain := vm.NewObject()
	dynamic := vm.NewDynamicObject(nil)
	array := vm.NewArray()
	native := vm.Get("isNaN").ToObject(vm)
	err := errors.Join(
		checkMirror[completeObject](reflect.TypeFor[*goja.Object]()),
		checkMirror[baseObject](implementationType(plain)),
		checkCompleteMirror[dynamicObject](implementationType(dynamic)),
		checkMirror[templatedObject](implementationType(global)),
		checkMirror[struct{ templatedObject }](implementationType(array.Prototype())),
		checkMirror[nativeFuncObject](implementationType(native)),
		checkCompleteMirror[arrayObject](implementationType(array)),
		checkMirror[regexpObject](implementationType(regexp)),
		checkMirror[struct{ baseObject }](implementationType(regexp.Prototype())),
		checkMirror[mapObject](implementationType(mapInstance)),
	)
	if err != nil {
		return err
	}
	l.plain = objectHeader(plain).itab
	l.dynamic = objectHeader(dynamic).itab
	l.templated = objectHeader(global).itab
	l.templatedArray = objectHeader(array.Prototype()).itab
	l.native = objectHeader(native).itab
	l.array = objectHeader(array).itab
	l.regexp = objectHeader(regexp).itab
	l.guarded = objectHeader(regexp.Prototype()).itab
	l.mapObject = objectHeader(mapInstance).itab
	template, _ := implementationType(global).Elem().FieldByName("tmpl")
	l.templateType = template.Type.Elem()
	return nil
}

// detectValueTypes must run after detectObjectTypes, which verifies baseObject and initializes the global isNaN.
func (l *layout) detectValueTypes(vm *goja.Runtime) error {
	ascii := vm.ToValue("a")
	unicode := goja.StringFromUTF16([]uint16{'é'})
	imported := vm.ToValue("é")
	property := (*baseObject)(objectHeader(vm.GlobalObject()).data).values["isNaN"]
	if err := errors.Join(checkMirror[importedString](reflect.TypeOf(imported)), checkMirror[valueProperty](reflect.TypeOf(property))); err != nil {
		return err
	}
	if reflect.TypeOf(ascii).Kind() != reflect.String {
		return fmt.Errorf("%T is not a string type", ascii)
	}
	if !reflect.TypeOf(unicode).ConvertibleTo(reflect.TypeFor[[]uint16]()) || reflect.ValueOf(unicode).Len() != 2 {
		return fmt.Errorf("%T is not a []uint16 that starts with a byte-order mark", unicode)
	}
	if bigInt := vm.ToValue(big.NewInt(1)); !reflect.TypeOf(bigInt).ConvertibleTo(reflect.TypeFor[*big.Int]()) {
		return fmt.Errorf("%T is not a *big.Int", bigInt)
	}
	l.ascii = valueHeader(ascii).itab
	l.unicode = valueHeader(unicode).itab
	l.imported = valueHeader(imported).itab
	l.property = valueHeader(property).itab
	l.propertyType = reflect.TypeOf(property).Elem()
	return nil
}

func (l *layout) detectInstructionTypes(vm *goja.Runtime) error {
	sample := goja.MustCompile("", "for (const _ of []); [].values()", false)
	result, err := vm.RunProgram(sample)
	if err != nil {
		return err
	}
	iterator := result.ToObject(vm)
	machineField, _ := reflect.TypeFor[goja.Runtime]().FieldByName("vm")
	singletonField, _ := reflect.TypeFor[goja.Runtime]().FieldByName("stringSingleton")
	err = errors.Join(
		checkMirror[program](reflect.TypeOf(sample)),
		checkMirror[machine](machineField.Type),
		checkMirror[arrayIterObject](implementationType(iterator)),
		checkMirror[struct{ baseObject }](singletonField.Type),
	)
	if err != nil {
		return err
	}
	l.arrayIterator = objectHeader(iterator).itab
	l.valueIterationKind = (*arrayIterObject)(objectHeader(iterator).data).kind
	l.machineOffset = machineField.Offset
	l.stringSingletonOffset = singletonField.Offset
	for _, instruction := range programCode(sample) {
		instructionType := reflect.TypeOf(instruction)
		switch {
		case instructionType.Name() == "iterNext":
			l.iterNextType = instructionType
		case instructionType.Name() == "getPropCallee" && instructionType.Kind() == reflect.String:
			l.getPropCalleeType = instructionType
		}
	}
	if l.iterNextType == nil || l.getPropCalleeType == nil {
		return errors.New("the compiler does not emit the instructions iterNext and getPropCallee")
	}
	return nil
}

// checkMirror returns an error unless a pointer of type actual can be read as a *Mirror. A nil actual is a mismatch.
func checkMirror[Mirror any](actual reflect.Type) error {
	if actual == nil {
		return fmt.Errorf("goja has no counterpart of %s", reflect.TypeFor[Mirror]())
	}
	if err := compareTypes(reflect.TypeFor[*Mirror](), actual); err != nil {
		return fmt.Errorf("%s does not match its mirror: %w", actual, err)
	}
	return nil
}

// checkCompleteMirror is checkMirror for a type that this package allocates, whose size must match too.
func checkCompleteMirror[Mirror any](actual reflect.Type) error {
	if err := checkMirror[Mirror](actual); err != nil {
		return err
	}
	expectedSize := reflect.TypeFor[Mirror]().Size()
	if actual.Elem().Size() != expectedSize {
		return fmt.Errorf("%s has size %d, expected %d", actual.Elem(), actual.Elem().Size(), expectedSize)
	}
	return nil
}

// compareTypes returns the first difference that makes it unsafe to read a value of type actual as type mirror.
func compareTypes(mirror, actual reflect.Type) error {
	switch {
	case mirror == reflect.TypeFor[interfaceHeader]():
		if actual.Kind() == reflect.Interface && actual.NumMethod() > 0 {
			return nil
		}
	case actual.AssignableTo(mirror):
		return nil
	case mirror.Kind() != actual.Kind(): // reported below
	case mirror.Kind() == reflect.Int:
		return nil
	case mirror.Kind() == reflect.Struct:
		return compareFields(mirror, actual)
	case mirror.Kind() == reflect.Pointer,
		mirror.Kind() == reflect.Map && mirror.Key() == actual.Key(),
		mirror.Kind() == reflect.Slice && mirror.Elem().Size() == actual.Elem().Size():
		return compareTypes(mirror.Elem(), actual.Elem())
	case mirror == reflect.TypeFor[instruction]() && actual.NumMethod() == 1:
		method := actual.Method(0)
		if method.Name == "exec" && method.Type.NumIn() == 1 && method.Type.NumOut() == 0 {
			return compareTypes(reflect.TypeFor[*machine](), method.Type.In(0))
		}
	}
	return fmt.Errorf("type is %s, expected %s", actual, mirror)
}

// compareFields compares the name, offset and type of each field of mirror. Blank fields are padding and are skipped.
func compareFields(mirror, actual reflect.Type) error {
	for expected := range mirror.Fields() {
		if expected.Name == "_" {
			continue
		}
		field, found := actual.FieldByName(expected.Name)
		if !found || len(field.Index) != 1 {
			return fmt.Errorf("field %s is missing", expected.Name)
		}
		if field.Offset != expected.Offset {
			return fmt.Errorf("field %s has offset %d, expected %d", expected.Name, field.Offset, expected.Offset)
		}
		if err := compareTypes(expected.Type, field.Type); err != nil {
			return fmt.Errorf("field %s: %w", expected.Name, err)
		}
	}
	return nil
}
