package spec

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/catalog"
)

// maxCombinedSchemas bounds the schemas that listProperties visits.
const maxCombinedSchemas = 32

// A budget bounds the definitions in one tool's schema, in bytes. Without it every tool of an API with mutually
// recursive schemas, such as Stripe's, would hold all of them.
type budget struct {
	documentedBytes int // further definitions have no descriptions
	totalBytes      int // further definitions keep only their type name
}

var (
	inputBudget  = budget{16 << 10, 256 << 10}
	outputBudget = budget{3 << 10, 16 << 10}
)

// A definition is the target of references to a schema.
type definition struct {
	name      string // unique in the API, and free of characters that JSON or a JSON Pointer escapes
	schema    node
	fragments map[variant]*fragment
}

func (r *reader) getOrCreateDefinition(reference string, schema node) *definition {
	if existing := r.definitions[&schema.data[0]]; existing != nil {
		return existing
	}
	name := path.Base(strings.TrimRight(reference, "#/"))
	if !strings.Contains(reference, "#/") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	// A qualified name, such as io.k8s.api.core.v1.Pod, is shortened to the type's own.
	if last := path.Ext(name); len(last) > 1 && 'A' <= last[1] && last[1] <= 'Z' {
		name = last[1:]
	}
	name = catalog.ReplacePunctuation(name)
	for r.definitionNames[name] {
		name += "_" + strconv.Itoa(len(r.definitions))
	}
	r.definitionNames[name] = true
	created := &definition{name: name, schema: schema, fragments: map[variant]*fragment{}}
	r.definitions[&schema.data[0]] = created
	return created
}

func (r *reader) convertDefinition(d *definition, v variant) *fragment {
	if d.fragments[v] == nil {
		d.fragments[v] = r.convertSchema(d.schema, v)
	}
	return d.fragments[v]
}

// bundle returns root, a JSON object, with the definitions that it refers to under $defs, nearest first.
// The error is that of the first broken reference, and the schema is usable despite it.
func (r *reader) bundle(root *fragment, usage usage, limit budget) ([]byte, error) {
	schema := root.json
	err := root.err
	if len(root.references) > 0 {
		schema = append(slices.Clone(schema[:len(schema)-1]), `,"$defs":{`...)
	}
	included := map[*definition]bool{}
	queue := slices.Clone(root.references)
	for i := 0; i < len(queue); i++ {
		d := queue[i]
		if included[d] {
			continue
		}
		included[d] = true
		// The definitions that root refers to are the most useful, so totalBytes does not apply to them.
		isDirect := i < len(root.references)
		converted := r.convertDefinition(d, variant{usage, true})
		if len(schema)+len(converted.json) > limit.documentedBytes && (!isDirect || usage == inResponse) {
			converted = r.convertDefinition(d, variant{usage, false})
		}
		if len(schema)+len(converted.json) > limit.totalBytes && !isDirect {
			converted = r.convertToTypeName(d, usage)
		}
		schema = append(append(append(schema, `"`+d.name+`":`...), converted.json...), ',')
		queue = append(queue, converted.references...)
		err = cmp.Or(err, converted.err)
	}
	if len(root.references) > 0 {
		schema = append(schema[:len(schema)-1], "}}"...)
	}
	r.convertedBytes += len(schema)
	return schema, err
}

// convertToTypeName returns the schema of a definition that is over the budget.
func (r *reader) convertToTypeName(d *definition, usage usage) *fragment {
	typeName := r.getIndexed(d.schema, "type").data
	if usage != inResponse || typeName == nil {
		return &fragment{json: []byte("{}")}
	}
	return &fragment{json: slices.Concat([]byte(`{"type":`), typeName, []byte("}"))}
}

// listProperties yields the properties of schema and of the schemas that it combines.
func (r *reader) listProperties(schema node) iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		queue := []node{schema}
		for i := 0; i < min(len(queue), maxCombinedSchemas); i++ {
			r.convertedBytes += len(queue[i].data) / 8 // scanning is several times cheaper than converting
			for keyword, value := range queue[i].members() {
				switch keyword {
				case "$ref":
					queue = append(queue, r.resolveOrAbsent(queue[i]))
				case "allOf", "anyOf", "oneOf":
					queue = slices.AppendSeq(queue, value.elements())
				case "properties":
					for name, property := range value.members() {
						if !yield(name, property) {
							return
						}
					}
				}
			}
		}
	}
}
