package search

import (
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/catalog"
)

var longText = strings.Repeat("Mind the gap.\n", 200) + "The end."

func newSampleIndex() *Index {
	return New(catalog.New([]catalog.Server{
		{Name: "my-files", Instructions: longText, Tools: []catalog.Tool{
			{Name: "createDirectory", Description: "Creates a directory."},
			{Name: "delete_file", Description: "Deletes a file. " + longText},
			{Name: "list", Description: "Lists entries.", InputSchema: []byte(`{"properties":{"order":{"enum":["alphabetical"]}}}`)},
		}},
		{Name: "tracker", Tools: []catalog.Tool{
			{Name: "list", Description: "Lists entries."},
			{Name: "merge_pull_request", Description: "Merges one."},
			{Name: "screenshot", Description: "Attaches a résumé."},
			{Name: "tq", Description: "查询城市的天气预报"},
			{Name: "ping", InputSchema: []byte(`{"properties":{"params":{"$ref":"#/$defs/P"}},"$defs":{"P":{"$ref":"#/$defs/P","properties":{"hostname":{}}}}}`)},
			{Name: "go", Description: "メールを送信する"},
		}},
		{Name: "late", UnavailableReason: "still starting"},
	}))
}

func TestTopResult(t *testing.T) {
	index := newSampleIndex()
	for query, expected := range map[string]string{
		"creating directories":       "my_files.createDirectory",
		"new folder":                 "my_files.createDirectory",
		"dirctory":                   "my_files.createDirectory",
		"direc":                      "my_files.createDirectory",
		"erase /home/tracker/list.x": "my_files.delete_file",
		"deletefile":                 "my_files.delete_file",
		"alphabetical":               "my_files.list",
		"list in tracker":            "tracker.list",
		"hostname":                   "tracker.ping",
		"PRs":                        "tracker.merge_pull_request",
		"screen shot":                "tracker.screenshot",
		"RESUME":                     "tracker.screenshot",
		"明天的天气":                      "tracker.tq",
		"城":                          "tracker.tq",
		"weather":                    "tracker.tq",
		"送信":                         "tracker.go",
		"go":                         "tracker.go",
		"tools.tracker.screnshot":    "tracker.screenshot",
	} {
		if items := mustSearch(t, index, Query{Query: query}).Items; len(items) == 0 || items[0].Path != "tools."+expected {
			t.Errorf("%q: got %.60v", query, items)
		}
	}
}

func TestResultAsJSON(t *testing.T) {
	result, _ := newSampleIndex().Search(Query{Query: "merge"}, func(*catalog.Entry) string { return "number" })
	got, _ := json.Marshal(result)
	expected := `{"items":[{"path":"tools.tracker.merge_pull_request","description":"Merges one.","signature":` +
		`"tools.tracker.merge_pull_request(input?: Record<string, unknown>): Promise</* observed */ number>"}],` +
		`"remaining":0,"next":null,"unavailable":{"late":"still starting"}}`
	if string(got) != expected {
		t.Errorf("got %s", got)
	}
	if got, _ := json.Marshal(mustSearch(t, newSampleIndex(), Query{Query: "zzz", Namespace: "tracker"})); string(got) != `{"items":[],"remaining":0,"next":null}` {
		t.Errorf("got %s", got)
	}
}

func TestPathQueryReturnsFullText(t *testing.T) {
	index := newSampleIndex()
	for _, path := range []string{"tools.my_files.delete_file", `tools["my-files"].delete_file`, "my-files.delete_file"} {
		result := mustSearch(t, index, Query{Query: path})
		if len(result.Items) != 1 || !strings.HasSuffix(result.Items[0].Description, longText) || result.Instructions["my_files"] != longText {
			t.Errorf("%s: got %.80v", path, result)
		}
	}
	result := mustSearch(t, index, Query{Query: "delete"})
	if !strings.HasSuffix(result.Items[0].Description, "…") || !strings.HasSuffix(result.Instructions["my_files"], "has the rest)") {
		t.Errorf("got %v", result)
	}
}

func TestNamespacePagination(t *testing.T) {
	index := newSampleIndex()
	for _, namespace := range []string{"my-files", "my_files", "tools.my_files", `tools["my-files"]`, "MyFiles"} {
		first := mustSearch(t, index, Query{Namespace: namespace, Limit: 2})
		if len(first.Items) != 2 || first.Remaining != 1 || first.Instructions["my_files"] != longText {
			t.Fatalf("%s: got %.80v", namespace, first)
		}
		last := mustSearch(t, index, Query{Namespace: namespace, Limit: math.MaxInt, Offset: first.Next.Offset})
		if len(last.Items) != 1 || last.Items[0].Path != "tools.my_files.list" || last.Next != nil || last.Instructions != nil {
			t.Errorf("%s: got %.80v", namespace, last)
		}
	}
}

func TestInvalidQueries(t *testing.T) {
	for q, expected := range map[Query]string{
		{Namespace: "traker"}: "did you mean tracker?",
		{Namespace: "zzz"}:    "late, my_files, tracker",
		{Offset: -1}:          "negative",
	} {
		_, err := newSampleIndex().Search(q, nil)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v: got %v", q, err)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("new folder 天气 https://example.com/x", "é—ｶﾞ x")
	f.Fuzz(func(t *testing.T, query, text string) {
		tool := catalog.Tool{Name: "x" + text, Description: text, InputSchema: []byte(text)}
		index := New(catalog.New([]catalog.Server{{Name: "s", Tools: []catalog.Tool{tool}}}))
		if result := mustSearch(t, index, Query{Query: query}); len(result.Items) > 1 {
			t.Errorf("got %v", result)
		}
	})
}
