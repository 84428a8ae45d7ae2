package savedscript

import "testing"

func TestDeclaredInput(t *testing.T) {
	for expected, scripts := range map[string][]string{
		"required": {
			`export default (input: {a: number}) => input.a`,
			`async function main({a}: {a: number}) { return a }`,
			"declare const input: {a: number};\nreturn input.a",
			"declare const input: {a: number};\nreturn input!.a",
			`async ({a}: {a: number}) => a`,
			`const {a} = input as {a: number}; return a`,
			"interface Input {a: number}\nreturn input.a",
			"/** @param {{a: number}} input */\nexport default function (input) { return input.a }",
		},
		"optional": {
			`export default (input?: {a: number}) => 1`,
			`export default ({a}: {a: number} = {a: 1}) => a`,
			`export default (input: {a: number} | undefined) => 1`,
			"declare const input: {a: number};\nreturn input?.a",
			"declare const input: {a: number};\nreturn input !== undefined",
			`const {a}: {a: number} = input ?? {a: 1}; return a`,
		},
		"none": {
			``, `return 1`, `return input.a`, `const {a} = input; return a`,
			`export default ({a}) => a`,
			`export default (n: number) => n`,
			`function helper(input: {a: number}) { return input.a } return 1`,
			`type Input = {a: number}; function helper(input: Input) { return input.a } return 1`,
			`function main(input: {a: number}) { return input.a } return main({a: 1})`,
			`function main(input: {a: number}) { return input.a } return 1`,
			`function main(o: {a: number}) { return o.a } const input = {a: 1}; return main(input)`,
			`const input = JSON.parse("{}"); return input as {a: number}`,
			`type Input = {a: number}; const input: Input = {a: 1}; return input.a`,
		},
	} {
		for _, code := range scripts {
			got := "required"
			if schema, optional := FindDeclaredInput(code); schema == nil {
				got = "none"
			} else if optional {
				got = "optional"
			}
			if got != expected {
				t.Errorf("%s: got %s, expected %s", code, got, expected)
			}
		}
	}
}
