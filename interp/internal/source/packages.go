package source

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A replacement is a built-in and the npm packages whose job it does.
type replacement struct {
	packages string // separated by spaces
	names    string // the identifiers under which scripts use those packages, separated by spaces
	usage    string
}

var replacements = [...]replacement{
	{
		"csv csv-parse csv-parser csv-stringify csv-writer csvtojson papaparse fast-csv @fast-csv d3-dsv json2csv @json2csv neat-csv",
		"csv Csv Papa papa papaparse parseCSV parseCsv csvParse",
		"CSV.parse(text) and CSV.stringify(rows)",
	},
	{"yaml js-yaml yamljs", "yaml Yaml jsyaml jsYaml parseYAML parseYaml", "YAML.parse(text), YAML.parseAll(text) and YAML.stringify(value)"},
	{"toml smol-toml @iarna/toml @ltd/j-toml js-toml", "toml Toml parseTOML parseToml", "TOML.parse(text) and TOML.stringify(object)"},
	{
		"cheerio jsdom linkedom happy-dom parse5 htmlparser2 node-html-parser deno-dom xmldom @xmldom xml2js xml-js fast-xml-parser sax rss-parser",
		"cheerio JSDOM jsdom xml2js XMLParser XML HTML parseHTML parseXML",
		`new DOMParser().parseFromString(text, "text/html" or "application/xml"), then querySelectorAll(selector)`,
	},
	{
		"zlib pako fflate node-gzip",
		"pako fflate gunzipSync gzipSync inflateSync deflateSync unzipSync gunzip gzip CompressionStream DecompressionStream",
		"zlib.gunzipSync(bytes), zlib.gzipSync(data), zlib.inflateSync(bytes) and zlib.deflateSync(data)",
	},
	{"diff jsdiff diff-match-patch fast-diff unidiff difflib", "Diff jsdiff diffLines createPatch createTwoFilesPatch", "unifiedDiff(before, after)"},
	{"headers-polyfill fetch-headers", "", "new Headers(init)"},
}

// specifierPattern matches the module specifier of an import or a require call.
var specifierPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\b(?:from|import|require)\\s*\\(?\\s*[\"'`]([^\"'`\\n]+)")
})

// specifierPrefix matches the scheme, CDN or standard-library scope before a package name.
var specifierPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:node:|npm:|jsr:|https?://[^/]+/(?:npm/|x/|std[^/]*/)?)?(?:@std/)?`)
})

// SuggestForImports returns the hint for an import or a require call in code. It names the built-in for each package that has one.
func SuggestForImports(code string) string {
	var usages []string
	for _, match := range specifierPattern().FindAllStringSubmatch(code, -1) {
		path := specifierPrefix().ReplaceAllString(match[1], "") + "/"
		for _, r := range replacements {
			isReplaced := slices.ContainsFunc(strings.Fields(r.packages), func(name string) bool {
				return strings.HasPrefix(path, name+"/") || strings.HasPrefix(path, name+"@")
			})
			if isReplaced && !slices.Contains(usages, r.usage) {
				usages = append(usages, r.usage)
			}
		}
	}
	if len(usages) == 0 {
		return ImportHint
	}
	return formatReplacementHint(strings.Join(usages, "; "))
}

// SuggestForPackageName returns the hint for the undefined identifier name if a built-in replaces what it usually denotes, or else "".
func SuggestForPackageName(name string) string {
	for _, r := range replacements {
		if slices.Contains(strings.Fields(r.names), name) {
			return formatReplacementHint(r.usage)
		}
	}
	return ""
}

func formatReplacementHint(usage string) string {
	return "There are no modules. These are built in and need no import: " + usage + "."
}
