package spec

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/codemode/codemode/catalog"
)

// assignNames gives each operation a unique name: its operationId, unless an earlier operation has the same one, and
// otherwise a name that depends only on its method and path.
func assignNames(operations []*declaredOperation) {
	useCounts := map[string]int{}
	var unnamed []*declaredOperation
	for _, operation := range operations {
		operation.name = strings.TrimSpace(operation.getText("operationId"))
		if operation.name == "" || useCounts[operation.name] > 0 {
			unnamed = append(unnamed, operation)
		} else {
			useCounts[operation.name]++
		}
	}
	for _, operation := range unnamed {
		operation.name = deriveName(operation.method, operation.path)
		useCounts[operation.name]++
	}
	for _, operation := range unnamed {
		if useCounts[operation.name] > 1 {
			operation.name += fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(operation.path)))
		}
	}
}

// deriveName returns get_pets_by_id for GET /pets/{id}.
func deriveName(method, path string) string {
	text := catalog.ReplacePunctuation(strings.ToLower(method) + "/" + strings.ReplaceAll(path, "{", "/by/"))
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '_' }), "_")
}
