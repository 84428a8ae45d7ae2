package httpapi

import (
	"fmt"
	"net/mail"
	"net/url"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/rawjson"
)

// validateForm returns an error if content violates schema, the requestedSchema of an elicitation.
// schema is nil for an elicitation without a form, and content is nil if the answer has none.
func validateForm(schema, content []byte) error {
	if schema == nil {
		return nil
	}
	if content == nil {
		content = []byte("{}")
	}
	if err := bindings.ValidateInput(schema, content); err != nil {
		return err
	}
	// ValidateInput treats "format" as an annotation, but in a form it is a constraint.
	formatByField := map[string]string{}
	for name, field := range rawjson.Members(rawjson.Get(schema, "properties")) {
		formatByField[string(name)] = rawjson.Text(rawjson.Get(field, "format"))
	}
	for name, value := range rawjson.Members(content) {
		format := formatByField[string(name)]
		if value[0] != '"' {
			continue
		}
		if example, valid := checkFormat(format, rawjson.Text(value)); !valid {
			return fmt.Errorf("%.100q must have the format %s, such as %s", name, format, example)
		}
	}
	return nil
}

// checkFormat reports whether text has format, and returns an example of that format.
// It accepts any text for a format other than the four that MCP allows in a form.
func checkFormat(format, text string) (example string, valid bool) {
	switch format {
	case "email":
		address, err := mail.ParseAddress(text)
		return "name@example.com", err == nil && address.Address == text
	case "uri":
		parsed, err := url.Parse(text)
		return "https://example.com/", err == nil && parsed.IsAbs() && !strings.Contains(text, " ")
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		return "2026-01-31", err == nil
	case "date-time":
		_, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		return "2026-01-31T09:30:00Z", err == nil
	}
	return "", true
}
