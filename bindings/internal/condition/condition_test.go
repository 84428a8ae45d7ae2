package condition_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/bindings/internal/condition"
)

var alice = condition.Caller{Name: "alice", Roles: []string{"ops"}}

// evaluateCondition returns "true", "false" or "error".
func evaluateCondition(t rapid.TB, source, input string) string {
	compiled, err := condition.Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	result, err := compiled.Evaluate(alice, func() (any, error) { return condition.DecodeInput([]byte(input)) })
	if err != nil {
		return "error"
	}
	return fmt.Sprint(result)
}

func TestEvaluate(t *testing.T) {
	for _, test := range []struct{ source, input, expected string }{
		{`input.n <= 100`, `{"n": 100}`, "true"},
		{`input.n <= 100`, `{"n": 100.5}`, "false"},
		{`input.n <= 100`, `{"n": "5"}`, "error"},
		{`input.n <= 100`, `{"n": null}`, "error"},
		{`input.n <= 100`, `{"n": 5, "N": 500}`, "error"},
		{`input.n <= 100`, `{"n": 500, "n": 5}`, "error"},
		{`input.n <= 100`, `{"n": 18446744073709551617}`, "error"},
		{`input.n <= 100`, `{"n": 1e999}`, "error"},
		{`input.n == 100`, `{"n": 1e2}`, "true"},
		{`input.n == 9007199254740992`, `{"n": 9007199254740993.0}`, "false"},
		{`input.a == input.b`, `{"a": 18446744073709551617, "b": 18446744073709551616}`, "false"},
		{`input.env != "prod"`, `{}`, "error"},
		{`input.env not in ["prod"]`, `{}`, "error"},
		{`input["a-b"].c[1] == 2`, `{"a-b": {"c": [1, 2]}}`, "true"},
		{`(input.a.b ?? 0) > 1`, `{}`, "false"},
		{`(input.list[3] ?? 2) > 1`, `{"list": []}`, "true"},
		{`input.a?.b == 1`, `{}`, "false"},
		{`input?.force == true`, `{"Force": true}`, "error"},
		{`input.a != nil && input.a > 1`, `{}`, "false"},
		{`"a" in input`, `{"a": null}`, "true"},
		{`input.a * input.b <= 100`, `{"a": 4294967296, "b": 4294967296}`, "error"},
		{`input.a * input.b - 1 == 4`, `{"a": 2, "b": 2.5}`, "true"},
		{`sum(input.items, .n) == 3`, `{"items": [{"n": 1}, {"n": 2}]}`, "true"},
		{`sum(input.items) < 0`, `{"items": [9223372036854775807, 1]}`, "error"},
		{`all(input.to, # endsWith "@example.com")`, `{"to": ["a@example.com"]}`, "true"},
		{`all(input.items, .env != "prod")`, `{"items": [{}]}`, "error"},
		{`input.path startsWith "/home/" + caller.name + "/"`, `{"path": "/home/alice/a"}`, "true"},
		{`input.sql matches "(?i)^select" && len(input.sql) < 20`, `{"sql": "SELECT 1"}`, "true"},
		{`"ops" in caller.roles && caller.roles[0] == "ops"`, `{}`, "true"},
		{`let n = input.n; n > 1`, `{"n": 2}`, "true"},
		{`input.force`, `{"force": true}`, "true"},
		{`input.force`, `{"force": "yes"}`, "error"},
		{`!input.force`, `{"force": null}`, "error"},
	} {
		if actual := evaluateCondition(t, test.source, test.input); actual != test.expected {
			t.Errorf("%s with %s: got %s, expected %s", test.source, test.input, actual, test.expected)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for source, expected := range map[string]string{
		`inptu.n > 1`:                "unknown name inptu",
		`caller.role == "ops"`:       "role",
		`input.n >`:                  "column",
		`caller.name`:                "true or false",
		`input.name.startsWith("a")`: `input.name startsWith "a"`,
		`$env.input.n != 1`:          "$env",
		`let input = 1; input == 1`:  "redeclare",
	} {
		if _, err := condition.Compile(source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error with %q", source, err, expected)
		}
	}
}

func TestUnknownInputIsReadOnlyIfNeeded(t *testing.T) {
	for source, isNeeded := range map[string]bool{`caller.name == "bob" && input.n > 1`: false, `caller.name == "alice" && input?.n == 1`: true} {
		compiled, err := condition.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := compiled.Evaluate(alice, nil); errors.Is(err, condition.ErrInputUnknown) != isNeeded {
			t.Errorf("%s: got the error %v", source, err)
		}
	}
}

func TestIntegersCompareExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Int64Range(1<<53, 1<<62).Draw(t, "limit")
		value := limit + rapid.Int64Range(-1, 1).Draw(t, "offset")
		actual := evaluateCondition(t, fmt.Sprintf("input.n <= %d", limit), fmt.Sprintf(`{"n": %d}`, value))
		if actual != fmt.Sprint(value <= limit) {
			t.Fatalf("%d <= %d is %s", value, limit, actual)
		}
	})
}

func FuzzCondition(f *testing.F) {
	f.Add(`sum(input.a, .b) * 2 > (input?.c ?? 0)`, `{"a": [{"b": 1e20}]}`)
	f.Add(`nil`, `[`)
	f.Fuzz(func(t *testing.T, source, input string) {
		compiled, err := condition.Compile(source)
		if err != nil {
			return
		}
		isTrue, err := compiled.Evaluate(alice, func() (any, error) { return condition.DecodeInput([]byte(input)) })
		if isTrue && err != nil {
			t.Errorf("true together with the error %v", err)
		}
	})
}
