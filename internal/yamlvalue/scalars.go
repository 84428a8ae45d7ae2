package yamlvalue

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/internal/truncate"
)

func (c *converter[T]) convertScalar(node *yaml.Node) (value T, err error) {
	text := node.Value
	tag := "!!str"
	if node.Style == 0 {
		tag = ResolvePlainScalar(text)
	} else if node.Style&yaml.TaggedStyle != 0 && (node.Tag == "!!int" || node.Tag == "!!float" || node.Tag == "!!bool" || node.Tag == "!!null") {
		tag = ResolvePlainScalar(text)
		if tag != node.Tag && (tag != "!!int" || node.Tag != "!!float") {
			return value, c.newNodeError(node, "%q is not a valid %s", truncate.Text(text, 80), node.Tag)
		}
	}
	switch tag {
	case "!!null":
		return c.Builder.NewNull(), nil
	case "!!bool":
		return c.Builder.NewBool(text[0] == 't' || text[0] == 'T'), nil
	case "!!int":
		value, err = c.Builder.NewInteger(numeral.SplitRadix(text))
		if err != nil {
			return value, c.newNodeError(node, "%v", err)
		}
		return value, nil
	case "!!float":
		return c.Builder.NewFloat(parseFloat(text)), nil
	}
	return c.Builder.NewString(text), nil
}

func isStandardTag(tag string) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!binary", "!!timestamp", "!!set", "!!omap", "!!pairs", "!!merge":
		return true
	}
	return false
}

// ResolvePlainScalar returns the tag of an unquoted scalar in the core schema. The library also applies rules of YAML 1.1.
func ResolvePlainScalar(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return "!!bool"
	case ".nan", ".NaN", ".NAN":
		return "!!float"
	}
	unsigned := numeral.TrimSign(text)
	if unsigned == "" || unsigned[0] > '9' {
		return "!!str"
	}
	if digits, base := numeral.SplitRadix(text); numeral.IsDigits(unsigned, 10) || base > 2 && numeral.IsDigits(digits, base) {
		return "!!int"
	}
	mantissa, exponent, hasExponent := strings.Cut(strings.Replace(unsigned, "E", "e", 1), "e")
	isDecimal := numeral.IsDigits(strings.Replace(mantissa, ".", "", 1), 10) && (!hasExponent || numeral.IsDigits(numeral.TrimSign(exponent), 10))
	if isDecimal || unsigned == ".inf" || unsigned == ".Inf" || unsigned == ".INF" {
		return "!!float"
	}
	return "!!str"
}

func parseFloat(text string) float64 {
	if strings.EqualFold(text, ".nan") {
		return math.NaN()
	}
	if strings.EqualFold(numeral.TrimSign(text), ".inf") {
		text = strings.Replace(text, ".", "", 1)
	}
	float, _ := strconv.ParseFloat(text, 64) // a value out of range gives an infinity
	return float
}
