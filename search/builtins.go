package search

import (
	"slices"
	"strings"
	"unicode"
)

// A builtin is a global of scripts that reads or writes a data format. catalog/globals.d.ts has its full declaration.
type builtin struct {
	name        string
	keywords    string // lowercase words that select it, separated by spaces
	description string
	signature   string
}

var builtins = [...]builtin{
	{
		"CSV", "csv tsv",
		"Rows are objects keyed by the header, or arrays with header: false. Cells stay strings. The delimiter is detected.",
		"CSV.parse(text, {header?: boolean | string[], delimiter?, skipLines?}): Record<string, string>[]; " +
			"CSV.stringify(rows, {header?: boolean | string[], delimiter?, newline?, escapeFormulas?}): string",
	},
	{
		"YAML", "yaml yml",
		"YAML 1.2 with merge keys. A custom tag gives {$tag, $value}. Comments are not kept.",
		"YAML.parse(text): any; YAML.parseAll(text): any[]; YAML.stringify(value): string",
	},
	{
		"TOML", "toml",
		"Dates are Date objects. Comments are not kept.",
		"TOML.parse(text): Record<string, any>; TOML.stringify(object): string",
	},
	{
		"DOMParser", "domparser dom html xml rss",
		"A read-only DOM: querySelector, querySelectorAll, getElementsByTagName, closest, getAttribute, children, textContent, innerText, outerHTML. " +
			"Lists are arrays. Invalid XML throws.",
		`new DOMParser().parseFromString(text, type: "text/html" | "application/xml"): Document`,
	},
	{
		"zlib", "zlib gzip gzipped gz gunzip deflate inflate compress decompress",
		`As in Node.js. For Base64 text: zlib.gunzipSync(Buffer.from(text, "base64")).toString()`,
		"zlib.gunzipSync | inflateSync | inflateRawSync | unzipSync(bytes, {maxOutputLength?}): Buffer; " +
			"zlib.gzipSync | deflateSync | deflateRawSync(data: string | Uint8Array, {level?}): Buffer",
	},
	{
		"unifiedDiff", "unifieddiff diff",
		`Compares two texts by line. Returns "" if they are equal. from and to are the file names in the header.`,
		"unifiedDiff(before: string, after: string, {context?: number, from?: string, to?: string}): string",
	},
	{
		"Headers", "",
		"HTTP headers with case-insensitive names, as in the Fetch API: get, getSetCookie, has, set, append, delete, entries.",
		"new Headers(init?: Record<string, string> | [string, string][])",
	},
}

// findBuiltins returns the built-ins that a keyword in query selects. isExact is true if query is the name of one, or of its member.
func findBuiltins(query string) (items []Item, isExact bool) {
	name, member, _ := strings.Cut(strings.TrimPrefix(query, "new "), ".")
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, b := range builtins {
		item := Item{Path: b.name, Description: b.description, Signature: b.signature}
		if strings.TrimSuffix(name, "()") == b.name && !strings.Contains(member, " ") {
			return []Item{item}, true
		}
		keywords := strings.Fields(b.keywords)
		if strings.EqualFold(query, b.name) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(keywords, word) }) {
			items = append(items, item)
		}
	}
	return items, false
}

// addBuiltins adds the built-ins that query selects to the first page of its result. They are in Items only if
// query names one and matches no tool, so that a script can call the path of the first item of any other search.
func (r *Result) addBuiltins(query string) {
	items, isExact := findBuiltins(query)
	if isExact && len(r.Items) == 0 {
		r.Items = items
	} else {
		r.Builtins = items
	}
}
