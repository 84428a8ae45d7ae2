package textfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for data, expected := range map[string]string{
		"é": "é", "\xef\xbb\xbfé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"a\n\xe9": "line 2: the text is not UTF-8; save the file as UTF-8", "a\x00b\x00": "line 1: the text is not UTF-8; save the file as UTF-8",
	} {
		got, err := Decode([]byte(data))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != expected {
			t.Errorf("%q returned %q", data, got)
		}
	}
}

func TestParseJSON(t *testing.T) {
	for text, expected := range map[string]string{
		`[[1,]] // last line`:             "<nil>",
		`["[[[\"[[", /* [[[ */ 1] // [[[`: "<nil>",
		"[\n[\n[1]]]":                     "line 3: the text nests deeper than 2 levels",
		`["]",["]",["]"]]]`:               "nests deeper",
		`[/*/]*/[/*]*/[]]]`:               "nests deeper",
		"{\n\"a\": hunter2}":              "line 2, column 6: expected a string",
	} {
		if _, err := ParseJSON([]byte(text), 2); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s returned %v", text, err)
		}
	}
}
