package rawjson

import (
	"strings"
	"testing"
)

func TestEqualValues(t *testing.T) {
	nestDeeply := func(inner string) string { return strings.Repeat("[", 200) + inner + strings.Repeat("]", 200) }
	for _, c := range []struct {
		a, b     string
		expected bool
	}{
		{` {"a": [1, {"x": null, "y": 2}], "b": "é"}`, `{"\u0062":"\u00e9","a":[1.0,{"y":20e-1,"x":null}]}`, true},
		{`-0`, `0.0`, true},
		{``, ``, true},
		{nestDeeply(" 1"), nestDeeply("1"), true},
		{nestDeeply("1"), nestDeeply("2"), false},
		{``, `{}`, false},
		{`[1,2]`, `[2,1]`, false},
		{`[[1],2]`, `[[1,2]]`, false},
		{`"1"`, `1`, false},
		{`9007199254740993`, `9007199254740992`, false},
		{`"\ud800"`, `"\ud801"`, false},
		{`{"a":1,"a":2}`, `{"b":1,"b":2}`, false},
	} {
		if got := Equal([]byte(c.a), []byte(c.b)); got != c.expected {
			t.Errorf("%.60s and %.60s: got %v", c.a, c.b, got)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add(`{"a": [-1.5e3, "\n"], "b": -}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := Canonical(nil, []byte(text), 8); ok && !Equal([]byte(text), []byte(" "+text+"\n")) {
			t.Error("surrounding whitespace changed the result of Equal")
		}
	})
}
