package jsvalue_test

import (
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

func TestDecodeTextAcceptsPythonNonFiniteNumbers(t *testing.T) {
	for _, test := range []struct{ text, expression, expected string }{
		{`{"a": NaN, "b": [Infinity, -Infinity], "c": "NaN"}`, `[Number.isNaN(v.a), v.b[0] > 1e308, v.b[1] < -1e308, v.c]`, `[true,true,true,"NaN"]`},
		{`{"a":{"b":NaN}}`, `v`, `{"a":{"b":null}}`},
		{`[-NaN]`, `v`, `"[-NaN]"`},
		{`[Info] started`, `v`, `"[Info] started"`},
		{`[NaNs]`, `v`, `"[NaNs]"`},
		{`NaN`, `v`, `"NaN"`},
	} {
		vm := goja.New()
		realm := jsvalue.NewRealm(vm)
		realm.EnableViews = true
		value, err := realm.DecodeText(rawjson.AppendQuoted(nil, test.text))
		if err != nil {
			t.Fatal(err)
		}
		if err := vm.Set("v", value); err != nil {
			t.Fatal(err)
		}
		result, err := vm.RunString(test.expression)
		if err != nil {
			t.Fatal(err)
		}
		var encoded jsvalue.EncodedValue
		realm.Encode(result, &encoded)
		if string(encoded.JSON) != test.expected {
			t.Errorf("%s: got %s, expected %s", test.text, encoded.JSON, test.expected)
		}
	}
}
