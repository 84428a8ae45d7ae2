package savedscript

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
)

// Each script returns the field a of its argument, so running it shows that the described function is the one that is called.
func TestSchemaDescribesTheCalledFunction(t *testing.T) {
	const helper = "function fmt(row: {title: string}) { return row.title }\n"
	defaults := limits.Default()
	for name, code := range map[string]string{
		"helper after an object in a template": helper + "function run(args: {a: string}) { return `${[{title: \"\"}].map(fmt)}${args.a}` }",
		"helper in a nested template":          helper + "function run(args: {a: string}) { return `${`${fmt({title: args.a})}`}` }",
		"helper before a colon":                helper + "function run(args: {a: string}) { return (args ? args && fmt : null)({title: args.a}) }",
		"helper after typeof":                  helper + "function run(args: {a: string}) { return String(typeof fmt).slice(8) + args.a }",
		"name reused by a method":              "const o = {run() {}}\nfunction run(args: {a: string}) { return args.a }",
		"name reused by a local variable":      "function f() { const run = ''; return run }\nfunction run(args: {a: string}) { return f() + args.a }",
		"second declarator":                    "const n = 1, main = (args: {a: string}) => args.a",
		"satisfies":                            "export default (async (args: {a: string}) => args.a) satisfies Function",
		"overload":                             "function run(args: {a: string}): string\nfunction run(args: {a: string}) { return args.a }",
		"generic arrow function":               "const run = <T,>(args: {a: string}, other: T) => args.a",
		"generic async arrow function":         "export default async <T,>(args: {a: string}) => args.a",
		"brace on its own line":                "function run(args: {a: string})\n{\n  return args.a\n}",
		"byte order mark, CRLF and non-ASCII":  "\uFEFFconst s = 'é😀';\r\nconst t = '😀', main = (args: {a: string}) => args.a\r\n",
		"JavaScript with JSDoc":                "const s = 'é😀';\n/** @param {{a: string}} args */\nconst main = args => args.a",
		"called by the script":                 "const main = (args: {a: string}) => args.a\nreturn main(input as {a: string})",
	} {
		t.Run(name, func(t *testing.T) {
			_, advertised := describeScript(code)
			if string(advertised) != stringFieldSchema {
				t.Errorf("describe: got %s, expected %s", advertised, stringFieldSchema)
			}
			declared, _ := FindDeclaredInput(code)
			if string(declared) != stringFieldSchema {
				t.Errorf("DeclaredInput: got %s, expected %s", declared, stringFieldSchema)
			}
			outcome := interp.New().Run(interp.Job{Code: code, Input: []byte(`{"a":"ok"}`), Limits: &defaults}, nil)
			if string(outcome.Value) != "ok" {
				t.Errorf("Run: got value %q and failure %+v, expected ok", outcome.Value, outcome.Failure)
			}
		})
	}
}

func TestHelperReferencedInTemplateIsNotTheEntry(t *testing.T) {
	const code = "function fmt(row: {title: string}) { return row.title }\n" +
		"function run(args: {count: number}) { return `${[{title: \"x\"}].map(fmt)} ${args.count}` }"
	const expected = `{"type":"object","properties":{"count":{"type":"number"}},"required":["count"]}`
	_, got := describeScript(code)
	if string(got) != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}

func TestUnknownEntryAcceptsAnyObject(t *testing.T) {
	for name, code := range map[string]string{
		"syntax error":     "function main(args: {a: string}) { return (args.a + }",
		"Markdown fence":   "```ts\nfunction main(args: {a: string}) {}\n```",
		"too large":        "function main(args: {a: string}) {}\n" + strings.Repeat(" ", maxParsedBytes),
		"nested brackets":  "function main(args: {a: string}) { return " + strings.Repeat("[1,", 20_000) + strings.Repeat("]", 20_000) + "}",
		"nested operators": "function main(args: {a: string}) { return " + strings.Repeat("!", 100_000) + "args }",
	} {
		_, got := describeScript(code)
		if string(got) != anyObjectSchema {
			t.Errorf("%s: got %s, expected %s", name, got, anyObjectSchema)
		}
	}
}

func TestGlobalInputTypeAppliesWhenEntryIsUnknown(t *testing.T) {
	code := "declare const input: {a: string};\nreturn input.a" + strings.Repeat(" ", maxParsedBytes)
	got, _ := FindDeclaredInput(code)
	if string(got) != stringFieldSchema {
		t.Errorf("got %s, expected %s", got, stringFieldSchema)
	}
}
