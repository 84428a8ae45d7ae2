package bindings

import "github.com/codemode/codemode/bindings/internal/validate"

// schemas caches the compiled input schemas of the process.
var schemas = validate.New()

// ValidateInput checks input, a JSON object, against a JSON Schema in the same way as a tool call is checked.
// It reports only violations that are certain: a malformed or unsupported schema accepts every input.
func ValidateInput(schema, input []byte) error {
	return schemas.Compile(schema).Check(input)
}

// DescribeUnknownProperties names the properties of input that schema neither declares nor forbids.
// It returns "" if there are none.
func DescribeUnknownProperties(schema, input []byte) string {
	return schemas.Compile(schema).DescribeUnknownProperties(input)
}
