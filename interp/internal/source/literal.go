package source

import (
	"math"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/codemode/codemode/internal/rawjson"
)

// maxLiteralBytes is the length above which a string counts as unknown, which keeps a run.CheckRequest small.
const maxLiteralBytes = 2048

// formatInput returns the input of a tool call as partial JSON.
func (v *variables) formatInput(arguments []ast.Expression) string {
	if len(arguments) == 0 {
		return "{}"
	}
	input := v.formatValue(arguments[0], 0)
	if input == "" || input == "null" {
		return "{}"
	}
	return input
}

// formatValue returns an expression as partial JSON, or "" for undefined.
func (v *variables) formatValue(expression ast.Expression, depth int) string {
	expression, isShared := v.resolveVariable(expression)
	isKnown := !isShared && depth < maxResolutionDepth
	switch literal := expression.(type) {
	case *ast.NullLiteral:
		return "null"
	case *ast.BooleanLiteral:
		return strconv.FormatBool(literal.Value)
	case *ast.NumberLiteral:
		return formatNumber(literal, 1)
	case *ast.StringLiteral:
		return formatString(literal.Value.String())
	case *ast.TemplateLiteral:
		if literal.Tag == nil && len(literal.Elements) == 1 {
			return formatString(literal.Elements[0].Parsed.String())
		} else if literal.Tag == nil {
			return rawjson.AnyValue
		}
	case *ast.UnaryExpression:
		if number, ok := literal.Operand.(*ast.NumberLiteral); ok && literal.Operator == token.MINUS {
			return formatNumber(number, -1)
		} else if literal.Operator != token.VOID {
			return rawjson.AnyValue
		}
		return ""
	case *ast.BinaryExpression:
		if !isShortCircuit(literal.Operator) {
			return rawjson.AnyValue
		}
	case *ast.ArrayLiteral:
		if isKnown {
			return v.formatArray(literal, depth)
		}
		return rawjson.AnyValue
	case *ast.ObjectLiteral:
		if isKnown {
			return v.formatObject(literal, depth)
		}
		return rawjson.AnyValue
	}
	if v.isGlobal(expression, "undefined") {
		return ""
	}
	return rawjson.AnyValueOrAbsent
}

func isShortCircuit(operator token.Token) bool {
	return operator == token.LOGICAL_AND || operator == token.LOGICAL_OR || operator == token.COALESCE
}

// readNumber returns the value of a number literal, or NaN for a BigInt and for any other expression.
func readNumber(expression ast.Expression) float64 {
	if literal, ok := expression.(*ast.NumberLiteral); ok {
		switch value := literal.Value.(type) {
		case int64:
			return float64(value)
		case float64:
			return value
		}
	}
	return math.NaN()
}

func formatNumber(literal *ast.NumberLiteral, sign float64) string {
	if value := readNumber(literal); value < 1<<53 { // a larger literal may have lost digits
		return strconv.FormatFloat(sign*value, 'f', -1, 64)
	}
	return rawjson.AnyValue
}

func formatString(text string) string {
	if len(text) > maxLiteralBytes || strings.ContainsAny(text, "\x00\uFFFD") { // U+FFFD may stand for a lone surrogate
		return rawjson.AnyValue
	}
	return string(rawjson.AppendQuoted(nil, text))
}

func (v *variables) formatArray(array *ast.ArrayLiteral, depth int) string {
	items := make([]string, len(array.Value))
	for i, item := range array.Value {
		if _, isSpread := item.(*ast.SpreadElement); isSpread {
			return rawjson.AnyValue
		}
		items[i] = v.formatValue(item, depth+1)
		if items[i] == "" {
			items[i] = "null"
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

// formatObject leaves out the members before a spread or a computed key, which may replace them.
func (v *variables) formatObject(object *ast.ObjectLiteral, depth int) string {
	var keys []string
	values := map[string]string{}
	for _, property := range object.Value {
		key := rawjson.AnyMembersKey
		value := rawjson.AnyValueOrAbsent
		switch property := property.(type) {
		case *ast.PropertyShort:
			key = property.Name.Name.String()
			value = v.formatValue(&property.Name, depth+1)
		case *ast.PropertyKeyed:
			if name, ok := property.Key.(*ast.StringLiteral); ok && property.Kind == ast.PropertyKindValue && formatString(name.Value.String()) != rawjson.AnyValue {
				key = name.Value.String()
				value = v.formatValue(property.Value, depth+1)
			} else if ok {
				return rawjson.AnyValueOrAbsent // an accessor, or a method such as toJSON
			}
		}
		switch key {
		case "toJSON", "__proto__":
			return rawjson.AnyValueOrAbsent
		case rawjson.AnyMembersKey:
			keys = nil
			values = map[string]string{}
		}
		if _, isRepeated := values[key]; !isRepeated {
			keys = append(keys, key)
		}
		values[key] = value
	}
	var members []string
	for _, key := range keys {
		if values[key] != "" {
			members = append(members, string(rawjson.AppendQuoted(nil, key))+":"+values[key])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
