package request_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/codemode/codemode/bindings/openapi/internal/request"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/rawjson"
)

// serializeColor returns the text of the parameter "color" with the JSON value.
func serializeColor(t *testing.T, p spec.Parameter, value string) string {
	t.Helper()
	p.Key = "color"
	p.Name = "color"
	plan := &spec.Plan{Path: "/", Parameters: []spec.Parameter{p}}
	if p.In == spec.InPath {
		plan.Path = "/{color}"
	}
	built, err := request.Build(plan, []byte(`{"color":`+value+`}`))
	if err != nil {
		t.Fatal(err)
	}
	return built.Path[1:] + request.JoinPairs(built.Query, "&") + request.JoinPairs(built.Cookies, "; ") + built.Header.Get("color")
}

// The expected texts are those of the table "Style Examples" in the OpenAPI specification.
func TestStyles(t *testing.T) {
	values := []string{`"blue"`, `["blue","black"]`, `{"R":100,"G":200}`}
	for _, test := range []struct {
		in, style string
		explode   bool
		expected  [3]string
	}{
		{spec.InPath, spec.Matrix, false, [3]string{";color=blue", ";color=blue,black", ";color=R,100,G,200"}},
		{spec.InPath, spec.Matrix, true, [3]string{";color=blue", ";color=blue;color=black", ";R=100;G=200"}},
		{spec.InPath, spec.Label, false, [3]string{".blue", ".blue,black", ".R,100,G,200"}},
		{spec.InPath, spec.Label, true, [3]string{".blue", ".blue.black", ".R=100.G=200"}},
		{spec.InPath, spec.Simple, false, [3]string{"blue", "blue,black", "R,100,G,200"}},
		{spec.InPath, spec.Simple, true, [3]string{"blue", "blue,black", "R=100,G=200"}},
		{spec.InHeader, spec.Simple, true, [3]string{"blue", "blue,black", "R=100,G=200"}},
		{spec.InQuery, spec.Form, false, [3]string{"color=blue", "color=blue,black", "color=R,100,G,200"}},
		{spec.InQuery, spec.Form, true, [3]string{"color=blue", "color=blue&color=black", "R=100&G=200"}},
		{spec.InCookie, spec.Form, true, [3]string{"color=blue", "color=blue; color=black", "R=100; G=200"}},
		{spec.InQuery, spec.SpaceDelimited, false, [3]string{"color=blue", "color=blue%20black", "color=R%20100%20G%20200"}},
		{spec.InQuery, spec.PipeDelimited, false, [3]string{"color=blue", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"}},
		{spec.InQuery, spec.DeepObject, true, [3]string{"color=blue", "color%5B0%5D=blue&color%5B1%5D=black", "color%5BR%5D=100&color%5BG%5D=200"}},
	} {
		for i, value := range values {
			if actual := serializeColor(t, spec.Parameter{In: test.in, Style: test.style, Explode: test.explode}, value); actual != test.expected[i] {
				t.Errorf("%s in %s, explode %t, %s: got %s, expected %s", test.style, test.in, test.explode, value, actual, test.expected[i])
			}
		}
	}
}

func TestContentAndAllowReserved(t *testing.T) {
	if actual := serializeColor(t, spec.Parameter{In: spec.InQuery, ContentType: "application/json"}, `{"a":"b"}`); actual != "color=%7B%22a%22%3A%22b%22%7D" {
		t.Errorf("content: got %s", actual)
	}
	if actual := serializeColor(t, spec.Parameter{In: spec.InQuery, AllowReserved: true}, `"a/b:c&d=#"`); actual != "color=a/b:c%26d%3D%23" {
		t.Errorf("allowReserved: got %s", actual)
	}
}

// FuzzTextStaysData checks that a server decodes each text to itself, and that none adds a segment or a parameter.
func FuzzTextStaysData(f *testing.F) {
	for _, text := range []string{"a", "..", "a/../b", "%2e%2e", "?a=1&b#c", "\\", "é ;=+", "\r\n", "{a}", "@host"} {
		f.Add(text)
	}
	plan := &spec.Plan{Path: "/é x/{a}/end", Parameters: []spec.Parameter{
		{Key: "a", Name: "a", In: spec.InPath, Style: spec.Simple}, {Key: "a", Name: "a", In: spec.InQuery, Style: spec.Form, AllowReserved: true},
	}}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := rawjson.AppendQuoted(nil, text)
		text = rawjson.Text(quoted)
		built, err := request.Build(plan, []byte(`{"a":`+string(quoted)+`}`))
		if isDotSegment := text == "" || text == "." || text == ".."; (err != nil) != isDotSegment {
			t.Fatalf("%q: got the error %v", text, err)
		} else if isDotSegment {
			return
		}
		parsed, err := url.Parse("http://example.com" + built.Path + "?" + request.JoinPairs(built.Query, "&"))
		if err != nil || parsed.Path != "/é x/"+text+"/end" || strings.Count(parsed.EscapedPath(), "/") != 3 || len(parsed.Query()) != 1 || parsed.Query().Get("a") != text {
			t.Errorf("%q: got %v, %v", text, parsed, err)
		}
	})
}
