package formats

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/yamlvalue"
)

// parseYAML implements YAML.parse(text).
func (r *Realm) parseYAML(call goja.FunctionCall) goja.Value {
	documents, lines := r.readYAMLDocuments(r.readText("YAML.parse", call.Argument(0)))
	if len(documents) > 1 {
		panic(r.newSyntaxError("YAML", lines[1], fmt.Sprintf("the text has %d documents. Use YAML.parseAll.", len(documents))))
	}
	if len(documents) == 0 {
		return goja.Null()
	}
	return documents[0]
}

// parseAllYAML implements YAML.parseAll(text).
func (r *Realm) parseAllYAML(call goja.FunctionCall) goja.Value {
	documents, _ := r.readYAMLDocuments(r.readText("YAML.parseAll", call.Argument(0)))
	return r.arrays.New(documents)
}

// readYAMLDocuments returns the value and the first line of each document that has content.
func (r *Realm) readYAMLDocuments(text string) (values []goja.Value, lines []int) {
	documents, err := yamlvalue.Reader[datum]{Builder: yamlBuilder{r, r.newObjectBuilder()}}.ReadDocuments(text)
	if failure, ok := errors.AsType[*yamlvalue.Error](err); ok {
		panic(r.newSyntaxError("YAML", failure.Line, failure.Message))
	}
	if err != nil {
		panic(r.newError("SyntaxError", "Cannot parse YAML: %v", err))
	}
	for _, document := range documents {
		values = append(values, r.resolveDatum(document.Value))
		lines = append(lines, document.Line)
	}
	return values, lines
}

// A yamlBuilder is the yamlvalue.Builder of a script's values.
type yamlBuilder struct {
	realm   *Realm
	objects *objectBuilder
}

func (b yamlBuilder) NewNull() datum                  { return goja.Null() }
func (b yamlBuilder) NewBool(value bool) datum        { return b.realm.vm.ToValue(value) }
func (b yamlBuilder) NewFloat(value float64) datum    { return b.realm.vm.ToValue(value) }
func (b yamlBuilder) NewString(text string) datum     { return b.realm.texts.New(text) }
func (b yamlBuilder) NewArray(elements []datum) datum { return &pendingArray{elements} }

func (b yamlBuilder) NewInteger(digits string, base int) (datum, error) {
	return b.realm.newInteger(digits, base)
}

func (b yamlBuilder) NewObject(keys []string, values []datum) datum {
	if len(keys) <= maxLinearSearchKeys {
		return b.objects.newObject(keyList{keys: keys}, values)
	}
	var list keyList
	for _, key := range keys {
		list.appendKey(key)
	}
	return b.objects.newObject(list, values)
}
