package savedscript

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const (
	anyObjectSchema   = `{"type":"object","additionalProperties":{}}`
	stringFieldSchema = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`
)

func TestDescription(t *testing.T) {
	for code, expected := range map[string]string{
		"// One.\n// Two.\n\n// Not this.\nreturn 1":                                "One.\nTwo.",
		"#!/usr/bin/env codemode\r\n// @ts-check\r\n// One.\r\nreturn 1":            "One.",
		"/**\n * One, for @team.\n *\n * Two.\n * @param {Input} input\n */\nx":     "One, for @team.\n\nTwo.",
		"// Copyright 2026\n// More terms.\n\n/* One. */ x":                         "One.",
		"/// <reference path=\"a.d.ts\" />\n/** @file One. */":                      "One.",
		"type A = 1\n/** Helps. */\nfunction f() {}\n/** One. */\nexport default f": "Helps.",
		"type A = 1\n/** One. */\nexport default async function () {}":              "One.",
		"return 1 // Not this.": "",
	} {
		if got, _ := describeScript(code); got != expected {
			t.Errorf("%q: got %q, expected %q", code, got, expected)
		}
	}
}

var inputDeclarationScripts = []string{
	"interface Input { a: string }\nreturn input.a",
	"export type Input = { a: string };",
	"export default async function (x: { a: string }) {}",
	"export default async function run<T>(x: Args, other: number) {}\ninterface Args { a: string }",
	"export default async ({ a }: { a: string }): Promise<void> => {}",
	"function run(x?: { a: string } | null) {}\nexport default run",
	"const main = async (x: { readonly a: string } = {}) => 1",
	"type Input = { b: 1 }\nasync function main(x: { a: string }) {}",
	"declare const input: { a: string };",
	"const { a } = input as Later;\ntype Later = { a: string }",
	"const { a }: Later = input;\ntype Later = { a: string }",
	"/** @param {{a: string}} x */\nexport default function (x) {}",
	"/**\n * @param {Object} x\n * @param {string} x.a\n * @param {number} other\n */\nfunction main(x, other) {}",
	"/**\n * @typedef {object} Input\n * @property {string} a\n */\nreturn input",
	"/** @typedef {{a: string}} Args */\n/** @param {Args} x */\nexport default async x => x",
	"/** Does it. @param {string} input.a */\nreturn input.a",
	"const r = /[/{'`]/, s = `}${{ a: `}` }.a / 2}`, t = 'interface Input {b: 1}' // }\ninterface Input { a: string }",
	"async ({ a }: { a: string }) => a",
	"interface Args { a: string }\n(async function (x: Args) {});",
	"function main(x: { b: 1 }) {}\nreturn (x: { a: string }) => main({b: 1})",
	"async function (x: { a: string }) {}\nfunction main(x: { b: 1 }) {}",
	"const n = 2\nconst twice = (x: { b: 1 }) =>\n  x.b * n\nfunction run({ a }: { a: string }): { run: 1 } { return `${twice(a)}` }",
	"function other(x: { b: 1 }) {}\nfunction run(x: { a: string }) {}\nrun",
	"function other(x: { b: 1 }) {}\nfunction run(x: { a: string }) {}\nexport { other, run as default }",
	"function main(x: { a: string }) { return main(x) }\ntype Out = ReturnType<typeof main>",
	"function main(x: { a: string }) {}\nreturn await main(input)",
	"function f() { interface Input { b: 1 } }\ninterface Input { a: string }",
}

func TestInputDeclarationForms(t *testing.T) {
	for _, code := range inputDeclarationScripts {
		if _, got := describeScript(code); string(got) != stringFieldSchema {
			t.Errorf("%s\ngot %s", code, got)
		}
	}
}

func TestInputSchemas(t *testing.T) {
	for code, expected := range map[string]string{
		"return 1":                                               `{"type":"object","properties":{}}`,
		"return `${input.a}`":                                    anyObjectSchema,
		"export default (x: Imported) => x":                      anyObjectSchema,
		"export default (x: string) => x":                        anyObjectSchema,
		"interface Input { a: ":                                  `{"type":"object","properties":{"a":{}}}`,
		"export default ({ a, b = -2 }) => a":                    `{"type":"object","properties":{"a":{},"b":{"default":-2}}}`,
		"function main(o: {a: 1}) {}\nreturn main({a: input.n})": anyObjectSchema,
		"function main(o: {a: 1}) {}\nconst go = () => main({a: input.n})\nawait go()": anyObjectSchema,
		"function unused(o: {a: 1}) {}\nawait tools.fx.echo(input)":                    anyObjectSchema,
		"type Input = {a: 1} | {b?: 2}":                                                `{"type":"object","anyOf":[{"type":"object","properties":{"a":{"enum":[1]}},"required":["a"]},{"type":"object","properties":{"b":{"enum":[2]}}}]}`,
		"interface Input { kids?: Input[] }":                                           `{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/Input"}}},"$defs":{"Input":{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/Input"}}}}}}`,
		"interface Input extends Far { a?: 1 }":                                        `{"type":"object","properties":{"a":{"enum":[1]}},"additionalProperties":{}}`,

		"interface Input {\n/** First. @default 'x' */\na?: string\nb: number | undefined // Second.\n'c-d'?: boolean; // Third.\nf(): void\ne?: null\n}\nconst { b = 3 } = input": `{"type":"object","properties":{` +
			`"a":{"type":"string","description":"First.","default":"x"},"b":{"type":"number","description":"Second.","default":3},"c-d":{"type":"boolean","description":"Third."},"e":{"type":"null"}}}`,

		"/**\n * @param {Object} x\n * @param {?number} [x.n=5] - How many.\n * @param {Object[]=} x.rows\n * @param {Array.<string>} x.rows[].tags\n */\nfunction main(x) {}": `{"type":"object","properties":{` +
			`"n":{"anyOf":[{"type":"number"},{"type":"null"}],"description":"How many.","default":5},` +
			`"rows":{"type":"array","items":{"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"}}},"required":["tags"]}}}}`,
	} {
		if _, got := describeScript(code); string(got) != expected {
			t.Errorf("%s\ngot      %s\nexpected %s", code, got, expected)
		}
	}
}

func TestTypeTranslation(t *testing.T) {
	const declarations = `
		interface Base { x: string; y?: number }
		interface More extends Base { y: 1 }
		type Box<Base> = { v: Base }
		enum Level { Low, Mid = 5, High }
		enum Computed { A = 1 << 2 }`
	const x, y = `"x":{"type":"string"}`, `"y":{"type":"number"}`
	for typeText, expected := range map[string]string{
		`| 'a\'' | "\u{62}" | -1.5 | 0x10 | true`: `{"enum":["a'","b",-1.5,16,true]}`,
		"readonly (string | null)[]":              `{"type":"array","items":{"anyOf":[{"type":"string"},{"type":"null"}]}}`,
		"Array<Array<bigint>>":                    `{"type":"array","items":{"type":"array","items":{"type":"integer"}}}`,
		"[name: string, number?, ...Base[]]":      `{"type":"array","prefixItems":[{"type":"string"},{"type":"number"}]}`,
		"Record<string, number>":                  `{"type":"object","additionalProperties":{"type":"number"}}`,
		"{ [key: string]: number }":               `{"type":"object","additionalProperties":{"type":"number"}}`,
		"Partial<Record<'x', string>>":            `{"type":"object","properties":{` + x + `}}`,
		"Required<Omit<Base, 'x'>>":               `{"type":"object","properties":{` + y + `},"required":["y"]}`,
		"Pick<Base, 'y'> & { x?: string }":        `{"type":"object","properties":{` + y + `,` + x + `}}`,
		"More":                                    `{"type":"object","properties":{` + x + `,"y":{"enum":[1]}},"required":["x","y"]}`,
		"Box<number>":                             `{"type":"object","properties":{"v":{}},"required":["v"]}`,
		"Level":                                   `{"enum":[0,5,6]}`,
		"`id-${number}`":                          `{"type":"string"}`,
		"string & {}":                             `{"type":"string"}`,

		"Computed": `{}`, "Date": `{}`, "string | Far": `{}`, "keyof Base": `{}`, "Base['x']": `{}`, "Level.Low": `{}`, "1e-3": `{}`,
		"(typeof list)[number]": `{}`, "(a: string) => number[]": `{}`, "Base extends More ? 1 : 2": `{}`, "Map<string, number>": `{}`,
	} {
		_, got := describeScript("interface Input { a?: " + typeText + "; z?: null }" + declarations)
		expected = `{"type":"object","properties":{"a":` + expected + `,"z":{"type":"null"}}}`
		if string(got) != expected {
			t.Errorf("%s\ngot      %s\nexpected %s", typeText, got, expected)
		}
	}
}

func TestSchemaSizeLimit(t *testing.T) {
	var doubling, literals, chain strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&doubling, "type T%d = {a: T%d, b: T%[2]d}\n", i, i+1)
		fmt.Fprintf(&literals, "type T%d = T%d | T%[2]d | 1\n", i%50, i%50+1)
		fmt.Fprintf(&chain, "interface T%d extends T%d {}\n", i, i+1)
	}
	for _, code := range []string{doubling.String(), literals.String() + "type T50 = 2", chain.String(), "type T0 = " + strings.Repeat("{a:", 50_000)} {
		if _, got := describeScript("type Input = {a: T0}\n" + code); len(got) > 2*maxSchemaBytes || !json.Valid(got) {
			t.Errorf("%.40s: %d bytes: %.200s", code, len(got), got)
		}
	}
}

func TestOversizedEnumIsUnconstrained(t *testing.T) {
	_, got := describeScript("type Input = {a: " + strings.Repeat("1 | ", maxSchemaBytes/8+5) + "undefined}")
	if expected := `{"type":"object","properties":{"a":{}}}`; string(got) != expected {
		t.Errorf("got %.200s", got)
	}
}

func FuzzDescribe(f *testing.F) {
	for _, code := range inputDeclarationScripts {
		f.Add(code)
	}
	f.Add("type Input = {a: [B, ...C], b: Record<'x'|1, Input>}\nenum B {A = 1}\ntype C = Pick<Input, 'a'> & C")
	f.Fuzz(func(t *testing.T, code string) {
		var schema struct{ Type string }
		if _, got := describeScript(code); json.Unmarshal(got, &schema) != nil || schema.Type != "object" {
			t.Errorf("not the schema of an object: %s", got)
		}
	})
}
