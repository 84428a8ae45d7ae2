package httpapi

import (
	"strings"
	"testing"
)

func TestValidateForm(t *testing.T) {
	const schema = `{"type":"object","required":["size"],"properties":{
		"size":{"type":"integer","minimum":1,"maximum":5},
		"code":{"type":"string","minLength":2,"maxLength":3,"pattern":"^[a-z]+$"},
		"tags":{"type":"array","maxItems":1,"items":{"anyOf":[{"const":"a"},{"const":"b"}]}},
		"email":{"type":"string","format":"email"},"site":{"type":"string","format":"uri"},
		"day":{"type":"string","format":"date"},"time":{"type":"string","format":"date-time"}}}`
	const valid = `{ "size": 5, "code": "ab", "tags": ["b"], "email": "a+b@example.com", "site": "urn:isbn:1", "day": "2024-02-29", "time": "2024-02-29t10:00:00.5+01:00" }`
	if err := validateForm([]byte(schema), []byte(valid)); err != nil {
		t.Errorf("valid content: %v", err)
	}
	for _, schema := range [][]byte{nil, []byte(`{}`), []byte(`5`), []byte(`{"properties":{"size":true}}`)} {
		if err := validateForm(schema, []byte(valid)); err != nil {
			t.Errorf("schema %s: %v", schema, err)
		}
	}
	if err := validateForm([]byte(schema), nil); err == nil {
		t.Error("expected an error for absent content")
	}
	for field, values := range map[string][]string{
		"size":  {`0`, `6`, `1.5`, `"1"`, `null`},
		"code":  {`"a"`, `"abcd"`, `"A1"`},
		"tags":  {`["a","b"]`, `["c"]`},
		"email": {`"nobody"`, `"A <a@example.com>"`},
		"site":  {`"example.com"`, `"https://example.com/a b"`},
		"day":   {`"2023-02-29"`, `"today"`},
		"time":  {`"2024-01-01T10:00"`},
	} {
		for _, value := range values {
			content := `{"` + field + `": ` + value + `}`
			if field != "size" {
				content = `{"size":1,` + content[1:]
			}
			if err := validateForm([]byte(schema), []byte(content)); err == nil || !strings.Contains(err.Error(), field) {
				t.Errorf("%s: got %v, expected an error that names %s", content, err, field)
			}
		}
	}
}
