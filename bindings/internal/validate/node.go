package validate

// typeSet is a set of JSON Schema's types.
type typeSet uint8

const (
	typeString typeSet = 1 << iota
	typeInteger
	typeFraction
	typeBoolean
	typeArray
	typeObject
	typeNull
	typeNumber = typeInteger | typeFraction
	typeAny    = typeNull<<1 - 1
)

var typeNames = [...]struct {
	types             typeSet
	name, withArticle string
}{
	{typeString, "string", "a string"},
	{typeNumber, "number", "a number"},
	{typeInteger, "integer", "an integer"},
	{typeBoolean, "boolean", "a boolean"},
	{typeArray, "array", "an array"},
	{typeObject, "object", "an object"},
	{typeNull, "null", "null"},
}

func detectType(value []byte) typeSet {
	switch value[0] {
	case '"':
		return typeString
	case '{':
		return typeObject
	case '[':
		return typeArray
	case 't', 'f':
		return typeBoolean
	case 'n':
		return typeNull
	}
	if isInteger(value) {
		return typeInteger
	}
	return typeFraction
}

// A node is one compiled schema. It is immutable once its document is compiled.
type node struct {
	types      typeSet
	nullable   bool // OpenAPI's keyword that allows null regardless of the other keywords
	hasDefault bool
	partial    bool // the schema has an unchecked keyword, so the best outcome is undecided
	enums      []*enumSet

	length  countRange
	pattern *pattern

	numericLimits []numericLimit
	multipleOf    []byte

	itemCount     countRange // minItems and maxItems
	prefixItems   []*node
	items         *node
	contains      *node
	containsCount countRange // minContains and maxContains
	uniqueItems   bool

	propertyCount        countRange // minProperties and maxProperties
	properties           map[string]*property
	declaredNames        []string // the names under "properties", in order
	required             []string
	patternProperties    []patternProperty
	additionalProperties *node
	propertyNames        *node
	dependents           []dependentSchema

	ref                                   *node
	allOf, anyOf, oneOf                   []*node
	not, ifSchema, thenSchema, elseSchema *node
}

// hasInPlaceApplicators reports whether n has subschemas that apply to the same value as n.
func (n *node) hasInPlaceApplicators() bool {
	return n.ref != nil || n.allOf != nil || n.anyOf != nil || n.oneOf != nil || n.not != nil || n.ifSchema != nil || n.dependents != nil
}

// forbidsAdditionalProperties reports whether the schema for n's undeclared properties is false.
func (n *node) forbidsAdditionalProperties() bool {
	return n.additionalProperties != nil && n.additionalProperties.types == 0
}

const unbounded = 1<<31 - 1

type countRange struct{ minimum, maximum int }

func (b countRange) contains(n int) bool { return b.minimum <= n && n <= b.maximum }

func (b countRange) isUnrestricted() bool { return b == countRange{0, unbounded} }

// An enumSet holds the values of an enum or const keyword.
type enumSet struct {
	values    [][]byte
	types     typeSet
	canonical map[string]bool
}

// A numericLimit is a minimum or a maximum.
type numericLimit struct {
	number         []byte
	violatingOrder int // compareNumbers(value, number) for a value out of range: -1 for a minimum, 1 for a maximum
	exclusive      bool
}

type property struct {
	schema   *node // nil for a name that appears only in "required"
	required bool
}

type patternProperty struct {
	pattern *pattern
	schema  *node
}

// A dependentSchema is a schema that applies to an object if it has the property.
type dependentSchema struct {
	property string
	schema   *node
}
