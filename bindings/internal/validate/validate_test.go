package validate

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const paintSchema = `{"type":"object","properties":{"colour":{"enum":["red","green"]},"coats":{"type":"integer"}},"required":["colour"],"additionalProperties":false}`

const shapesSchema = `{"oneOf":[
	{"type":"object","properties":{"kind":{"const":"circle"},"radius":{"type":"number"}},"required":["kind","radius"]},
	{"type":"object","properties":{"kind":{"const":"box"},"width":{"type":"number"},"height":{"type":"number"}},"required":["kind","width","height"]}]}`

// wrapInObject returns the schema of an object with one property, v.
func wrapInObject(schema string) string { return `{"type":"object","properties":{"v":` + schema + `}}` }

func getErrorMessage(schema, input string) string {
	if err := New().Compile([]byte(schema)).Check([]byte(input)); err != nil {
		return err.Error()
	}
	return ""
}

func TestErrorMessages(t *testing.T) {
	zones := `{"enum":["Africa/Cairo","Africa/Lagos","Asia/Dubai","Asia/Seoul","Asia/Tokyo","Asia/Manila","Asia/Kolkata","Asia/Taipei","Asia/Dhaka","Asia/Baku","Asia/Amman","Asia/Aden","Europe/Berlin"]}`
	for _, c := range []struct{ schema, input, expected string }{
		{paintSchema, `{"colour":"blue"}`, `colour must be "red" or "green", not "blue"`},
		{paintSchema, `{"colour":"red","coat":2}`, `coat is not a known property (did you mean coats?)`},
		{paintSchema, `{"colour":"red","gloss":2}`, `gloss is not a known property (use colour or coats)`},
		{paintSchema, `{"coats":1.5}`, `coats must be an integer, not 1.5; colour is required`},
		{`{"properties":{"repo_name":{}},"required":["repo_name"]}`, `{"repoName":1}`, `repo_name is required (not repoName)`},
		{wrapInObject(`{"items":{"properties":{"a b":{"type":["string","null"]}}}}`), `{"v":[{},{"a b":3}]}`, `v[1]["a b"] must be a string or null, not 3`},
		{wrapInObject(`{"items":{"type":"string"}}`), `{"v":[0,1,2,3,4,5,6]}`, `v[0] must be a string, not 0; v[1] must be a string, not 1; v[2] must be a string, not 2; v[3] must be a string, not 3; v[4] must be a string, not 4; and more`},
		{wrapInObject(`{"anyOf":[{"type":"number"},{"enum":["all"]},{"type":"null"}]}`), `{"v":"5"}`, `v must be a number, "all" or null, not "5"`},
		{wrapInObject(`{"anyOf":[{"type":"integer","maximum":100},{"type":"null"}]}`), `{"v":500}`, `v must be at most 100, not 500`},
		{wrapInObject(shapesSchema), `{"v":{"kind":"box"}}`, `v.width is required; v.height is required`},
		{wrapInObject(shapesSchema), `{"v":{"kind":"square","width":1}}`, `v.kind must be "circle" or "box", not "square"`},
		{wrapInObject(shapesSchema), `{"v":"box"}`, `v must be an object, not "box"`},
		{`{"anyOf":[{"required":["id"]},{"required":["url"]}]}`, `{}`, `id is required, or url is required`},
		{`{"oneOf":[{"required":["id"]},{"required":["url"]}]}`, `{"id":1,"url":2}`, `the input must match exactly one oneOf schema, but matches several`},
		{`{"not":{"required":["id","url"]}}`, `{"id":1,"url":2}`, `the input must not have id together with url`},
		{`{"dependentRequired":{"end":["start"]}}`, `{"end":1}`, `start is required`},
		{`{"propertyNames":{"maxLength":1}}`, `{"ab":1}`, `the name of ab must have at most 1 character, not 2`},
		{wrapInObject(`{"pattern":"^\\d+$"}`), `{"v":"x"}`, `v must match /^\d+$/, not "x"`},
		{wrapInObject(`{"minItems":3,"uniqueItems":true}`), `{"v":[1,1.0]}`, `v must have at least 3 items, not 2; v must not contain 1.0 twice`},
		{wrapInObject(`{"minimum":0,"exclusiveMinimum":true}`), `{"v":0}`, `v must be more than 0, not 0`},
		{wrapInObject(`{"maximum":9007199254740992}`), `{"v":9007199254740993}`, `v must be at most 9007199254740992, not 9007199254740993`},
		{wrapInObject(`{"const":9007199254740992}`), `{"v":9007199254740993}`, `v must be 9007199254740992, not 9007199254740993`},
		{wrapInObject(`{"multipleOf":2}`), `{"v":9007199254740993}`, `v must be a multiple of 2, not 9007199254740993`},
		{wrapInObject(`{"type":"string","nullable":true}`), `{"v":[]}`, `v must be a string or null, not []`},
		{wrapInObject(`false`), `{"v":1}`, `v must be omitted`},
		{wrapInObject(`{"type":"number"}`), `{"v":"` + strings.Repeat("é", 999) + `"}`, `v must be a number, not "` + strings.Repeat("é", 29) + `…"`},
		{wrapInObject(zones), `{"v":"europe/berlin"}`, `v must be "Europe/Berlin", "Africa/Cairo", "Africa/Lagos", "Asia/Dubai", "Asia/Seoul", "Asia/Tokyo", "Asia/Manila", "Asia/Kolkata", "Asia/Taipei", "Asia/Dhaka", "Asia/Baku", "Asia/Amman" or another in the schema, not "europe/berlin"`},
		{`{"properties":{"a":{"pattern":"(?=x)"},"b":{"type":"string"}}}`, `{"a":"y","b":1}`, `b must be a string, not 1`},
	} {
		if got := getErrorMessage(c.schema, c.input); got != c.expected {
			t.Errorf("%.80s\n got %s\nexpected %s", c.input, got, c.expected)
		}
	}
}

func TestLongEnumValuesAreDistinguishable(t *testing.T) {
	long := strings.Repeat("a/", 40)
	for _, c := range []struct{ values, actual, start, end string }{
		{joinRepeated(20, `"`+long+`kTHIS"`), `"` + long + `K17"`, `v must be "…a/a/a/a/k17", "…a/a/a/a/k0", `, ` or another in the schema, not "…a/a/a/a/K17"`},
		{joinRepeated(2, `"`+long+`kTHIS"`), `"b"`, `v must be "…a/a/a/a/k0" or "…a/a/a/a/k1"`, `, not "b"`},
		{joinRepeated(20, `{"`+long+`":THIS}`), `{"` + long + `":-1}`, `v must be {…`, `, not {…/a/a/a/":-1}`},
		{joinRepeated(20, `"`+long+`kTHIS"`) + `,"b"`, `"` + long + `"`, `v must be "a/a/`, `…", "b" or another in the schema, not "` + long[:59] + `…"`},
	} {
		if got := getErrorMessage(wrapInObject(`{"enum":[`+c.values+`]}`), `{"v":`+c.actual+`}`); !strings.HasPrefix(got, c.start) || !strings.HasSuffix(got, c.end) {
			t.Errorf("%s: %s", c.actual, got)
		}
	}
}

func TestUndecidedInputIsAccepted(t *testing.T) {
	for _, c := range []struct{ schema, value string }{
		{`{"type":"any"}`, `1`},
		{`{"type":[]}`, `1`},
		{`{"enum":[]}`, `1`},
		{`{"anyOf":[]}`, `1`},
		{`"string"`, `1`},
		{`{"minimum":"5","maxLength":-1,"required":true,"multipleOf":0}`, `1`},
		{`{"type":"string","format":"email"}`, `"nobody"`},
		{`{"oneOf":[{"type":"string","format":"date"},{"type":"string","format":"date-time"}]}`, `"2024-01-02"`},
		{`{"not":{"format":"email"}}`, `"nobody"`},
		{`{"if":{"contentEncoding":"base64"},"then":false}`, `"?"`},
		{`{"type":"string","enum":["a"],"nullable":true}`, `null`},
		{`{"type":"integer"}`, `1e30`},
		{`{"multipleOf":0.1}`, `0.30000000000000004`},
		{`{"multipleOf":3}`, `1e999999999999999999999`},
		{`{"maxLength":1}`, `"\ud83d\ude00"`},
		{`{"pattern":"^(?!a)"}`, `"a"`},
		{`{"pattern":"^[^]*[a]$"}`, `"xa"`},
		{`{"pattern":"^\\w+\\s$"}`, `"é\u00a0"`},
		{`{"$ref":"https://example.com/schema.json"}`, `1`},
		{`{"$ref":"#/$defs/missing"}`, `1`},
		{`{"not":{"$ref":"#/$defs/missing"}}`, `1`},
		{`{"not":{"pattern":"(?=b)"}}`, `"a"`},
		{`{"oneOf":[{"pattern":"(?=b)"},{"type":"string"}]}`, `"a"`},
		{`{"if":{"pattern":"(?=b)"},"then":false,"else":false}`, `"a"`},
		{`{"patternProperties":{"(?=a)":true},"additionalProperties":false}`, `{"a":1}`},
		{`{"properties":{"page":{"default":1}},"required":["page"]}`, `{}`},
		{`{"required":["id"],"additionalProperties":false}`, `{"id":1}`},
		{`{"allOf":[{"properties":{"a":{}},"additionalProperties":false},{"properties":{"b":{}},"additionalProperties":false}]}`, `{"a":1,"b":2}`},
	} {
		if got := getErrorMessage(wrapInObject(c.schema), `{"v":`+c.value+`}`); got != "" {
			t.Errorf("%s: %s", c.schema, got)
		}
	}
	for _, schema := range []string{``, `null`, `false`, `{"type":"array"}`, `{"required":["a"]`} {
		if got := getErrorMessage(schema, `{}`); got != "" {
			t.Errorf("%s: %s", schema, got)
		}
	}
}

func TestUnknownProperties(t *testing.T) {
	open := `{"properties":{"limit":{},"query":{}}}`
	for _, c := range []struct{ schema, input, expected string }{
		{open, `{"limt":1,"query":2}`, "limt is not a known property (did you mean limit?)"},
		{open, `{"limit":1}`, ""},
		{`{"type":"object"}`, `{"a":1}`, ""},
		{`{"properties":{"limit":{}},"additionalProperties":true}`, `{"limt":1}`, ""},
		{`{"properties":{"limit":{}},"anyOf":[{"properties":{"a":{}}}]}`, `{"a":1}`, ""},
	} {
		if got := New().Compile([]byte(c.schema)).DescribeUnknownProperties([]byte(c.input)); got != c.expected {
			t.Errorf("%s with %s: %q", c.schema, c.input, got)
		}
	}
}

func joinRepeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "THIS", fmt.Sprint(i)), "NEXT", fmt.Sprint(i+1))
	}
	return strings.Join(parts, ",")
}

// Without the work budget, none of these cases would finish before the test times out.
func TestPathologicalSchemasTerminate(t *testing.T) {
	buildExponentialSchema := func(keyword, last string) string {
		return `{"$ref":"#/$defs/0","$defs":{` + joinRepeated(100, `"THIS":{"`+keyword+`":[{"$ref":"#/$defs/NEXT"},{"$ref":"#/$defs/NEXT"}]}`) + `,"100":` + last + `}}`
	}
	long := `{"v":"` + strings.Repeat("a", 100_000) + `!"}`
	for name, c := range map[string]struct{ schema, input string }{
		"cycle":           {`{"$ref":"#"}`, `{}`},
		"branching cycle": {`{"allOf":[{"$ref":"#"},{"$ref":"#"}],"not":{"$ref":"#"},"if":{"$ref":"#"}}`, `{}`},
		"allOf":           {buildExponentialSchema("allOf", "true"), `{}`},
		"anyOf":           {buildExponentialSchema("anyOf", "false"), `{}`},
		"oneOf":           {buildExponentialSchema("oneOf", wrapInObject(`{"maxLength":1}`)), long},
		"deep schema":     {strings.Repeat(`{"not":`, 9000) + `true` + strings.Repeat(`}`, 9000), `{}`},
		"deep input":      {wrapInObject(`{"$ref":"#"}`), strings.Repeat(`{"v":`, 100_000) + `{}` + strings.Repeat(`}`, 100_000)},
		"patterns":        {wrapInObject(`{"anyOf":[` + joinRepeated(10_000, `{"pattern":"(a?){1000}bTHIS"}`) + `]}`), long},
		"required":        {`{"properties":{` + joinRepeated(20_000, `"kTHIS":{}`) + `},"required":[` + joinRepeated(20_000, `"kTHIS"`) + `,"x"]}`, `{` + joinRepeated(20_000, `"kTHIS":1`) + `}`},
	} {
		if got := getErrorMessage(c.schema, c.input); got != "" {
			t.Errorf("%s: %.200s", name, got)
		}
	}
}

func TestLargeInputIsCheckedCompletely(t *testing.T) {
	schema := wrapInObject(`{"uniqueItems":true,"items":{"properties":{"id":{"type":"integer","minimum":0},"key":{"pattern":"^[A-Z]+-\\d+$"}},"required":["id"]}}`)
	input := `{"v":[` + joinRepeated(20_000, `{"id":THIS,"key":"AB-THIS"}`) + `,{"id":-1}]}`
	if got := getErrorMessage(schema, input); got != "v[20000].id must be at least 0, not -1" {
		t.Error(got)
	}
}

func TestCacheIsBoundedAndShared(t *testing.T) {
	cache := New()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range cacheCapacity + 50 {
				schema := []byte(wrapInObject(fmt.Sprintf(`{"pattern":"^%d$"}`, i)))
				if cache.Compile(schema).Check(fmt.Appendf(nil, `{"v":"%d"}`, i)) != nil || cache.Compile(schema).Check([]byte(`{"v":"x"}`)) == nil {
					t.Errorf("schema %d", i)
				}
				clear(schema)
			}
		})
	}
	group.Wait()
	if cache.schemas.Len() != cacheCapacity {
		t.Errorf("%d schemas", cache.schemas.Len())
	}
}

func TestValidInputDoesNotAllocate(t *testing.T) {
	cache := New()
	schema := []byte(paintSchema)
	input := []byte(`{"colour":"red","coats":2}`)
	if allocations := testing.AllocsPerRun(10, func() { _ = cache.Compile(schema).Check(input) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(paintSchema, `{"colour":"blue","coat":1e5}`)
	f.Add(wrapInObject(shapesSchema), `{"v":{"kind":"box"}}`)
	f.Add(wrapInObject(`{"$ref":"#","items":[{"multipleOf":0.5}],"uniqueItems":true,"contains":{"pattern":"a","minLength":1}}`), `{"v":[1.5,"\u0061"]}`)
	f.Fuzz(func(t *testing.T, schema, input string) {
		if got := getErrorMessage(schema, input); len(got) > 20_000 || got != "" && !jsontext.Value(strings.TrimSpace(schema)).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			t.Fatal(got)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for name, c := range map[string]struct{ schema, input string }{
		"small":     {paintSchema, `{"colour":"red","coats":2}`},
		"long text": {wrapInObject(`{"type":"string"}`), `{"v":"` + strings.Repeat("text ", 50_000) + `"}`},
		"rows":      {wrapInObject(`{"items":` + paintSchema + `}`), `{"v":[` + joinRepeated(1000, `{"colour":"red","coats":THIS}`) + `]}`},
	} {
		b.Run(name, func(b *testing.B) {
			cache := New()
			schema := []byte(c.schema)
			input := []byte(c.input)
			b.ReportAllocs()
			for b.Loop() {
				if err := cache.Compile(schema).Check(input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	schema := []byte(wrapInObject(shapesSchema))
	b.ReportAllocs()
	for b.Loop() {
		compileSchema(schema)
	}
}
