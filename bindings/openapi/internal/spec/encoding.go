package spec

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/catalog"
)

// FormatVersion changes whenever Read or Encode gives another result for the same document.
const FormatVersion = 1

var errCorrupt = errors.New("the encoded API is corrupt")

// An encoder writes a sequence of byte strings. Each is a uvarint n, followed by n/2 bytes if n is even.
// An odd n repeats the byte string at index n/2, since many operations have equal schemas.
type encoder struct {
	data    []byte
	indexes map[string]int
	count   int
}

func (e *encoder) writeField(field string) {
	if index, seen := e.indexes[field]; seen {
		e.data = binary.AppendUvarint(e.data, uint64(2*index+1))
	} else {
		e.indexes[field] = e.count
		e.data = append(binary.AppendUvarint(e.data, uint64(2*len(field))), field...)
	}
	e.count++
}

// operationFieldCount is the number of byte strings for each operation.
const operationFieldCount = 12

// Encode appends api to data in a form that Decode reads without scanning or copying the schemas.
func (api *API) Encode(data []byte) []byte {
	e := encoder{data: data, indexes: map[string]int{}}
	header, _ := json.Marshal(api, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // API has no field that can fail to marshal.
	e.writeField(string(header))
	for _, operation := range api.Operations {
		tool := &operation.Tool
		idempotent := ""
		if tool.Idempotent {
			idempotent = "idempotent"
		}
		for _, field := range [operationFieldCount]string{
			tool.Name, tool.Title, tool.Description, tool.Endpoint, strings.Join(tool.Tags, "\x00"), string(tool.Effect), string(tool.EffectOrigin),
			idempotent, string(tool.InputSchema), string(tool.OutputSchema), operation.Server, string(operation.Plan),
		} {
			e.writeField(field)
		}
	}
	return e.data
}

// Decode is the inverse of Encode. The schemas and plans of the result are subslices of data.
func Decode(data []byte) (*API, error) {
	fields, err := splitFields(data)
	if err != nil || len(fields)%operationFieldCount != 1 {
		return nil, errCorrupt
	}
	api := &API{Operations: make([]Operation, 0, len(fields)/operationFieldCount)}
	if err := json.Unmarshal(fields[0], api); err != nil {
		return nil, errCorrupt
	}
	for f := fields[1:]; len(f) > 0; f = f[operationFieldCount:] {
		tool := catalog.Tool{
			Name: string(f[0]), Title: string(f[1]), Description: string(f[2]), Endpoint: string(f[3]),
			Effect: catalog.Effect(f[5]), EffectOrigin: catalog.EffectOrigin(f[6]), Idempotent: f[7] != nil, InputSchema: f[8], OutputSchema: f[9],
		}
		if f[4] != nil {
			tool.Tags = strings.Split(string(f[4]), "\x00")
		}
		api.Operations = append(api.Operations, Operation{Tool: tool, Server: string(f[10]), Plan: f[11]})
	}
	return api, nil
}

// splitFields returns the byte strings in data. An empty one is nil.
func splitFields(data []byte) (fields [][]byte, _ error) {
	for len(data) > 0 {
		n, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errCorrupt
		}
		data = data[size:]
		switch {
		case n == 0:
			fields = append(fields, nil)
		case n%2 == 1 && n/2 < uint64(len(fields)):
			fields = append(fields, fields[n/2])
		case n%2 == 0 && n/2 <= uint64(len(data)):
			fields = append(fields, data[:n/2:n/2])
			data = data[n/2:]
		default:
			return nil, errCorrupt
		}
	}
	return fields, nil
}
