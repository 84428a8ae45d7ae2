package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/testutil/catalogtest"
)

func listPaths(result Result) (paths []string) {
	for _, item := range result.Items {
		paths = append(paths, item.Path)
	}
	return paths
}

func TestSeveralPathsAreReturnedInFull(t *testing.T) {
	result := mustSearch(t, newSampleIndex(), Query{Query: "tools.tracker.list, my-files.delete_file tools.tracker.list"})
	if !slices.Equal(listPaths(result), []string{"tools.tracker.list", "tools.my_files.delete_file"}) || !strings.HasSuffix(result.Items[1].Description, longText) {
		t.Errorf("got %.80v", result)
	}
}

func TestSearchAllNamesWhatItDidNotFind(t *testing.T) {
	index := newSampleIndex()
	result, err := index.SearchAll([]string{"merge", "tools.tracker.screnshot", "zzz", "tools.my_files"}, Query{Limit: 1}, Usage{})
	expected := []string{"tools.tracker.merge_pull_request", "tools.tracker.screenshot", "tools.my_files.createDirectory"}
	if err != nil || !slices.Equal(listPaths(result), expected) || !slices.Equal(result.NotFound, []string{"tools.tracker.screnshot", "zzz"}) {
		t.Errorf("got %q, %q, %v", listPaths(result), result.NotFound, err)
	}
	if _, err := index.SearchAll(make([]string, maxBatchQueries+1), Query{}, Usage{}); err == nil || !strings.Contains(err.Error(), "at most 64") {
		t.Errorf("got %v", err)
	}
}

func TestUseBreaksOnlyTies(t *testing.T) {
	index := newSampleIndex()
	for _, server := range []string{"tracker", "my-files"} {
		usage := Usage{CountUses: func(e *catalog.Entry) int {
			if e.Server == server && e.Name == "list" {
				return 1000
			}
			return 0
		}}
		for query, expected := range map[string]string{"list": server, "list in tracker": "tracker"} {
			result, err := index.SearchWithUsage(Query{Query: query}, usage)
			if err != nil || index.catalog.Find(result.Items[0].Path).Server != expected {
				t.Errorf("%q with %s used: got %q, %v", query, server, listPaths(result), err)
			}
		}
	}
}

func TestResultOmitsRepeatedText(t *testing.T) {
	schema := []byte(`{"properties":{"owner":{"type":"string","description":"A user or a team","minLength":3},"title":{"type":"string","description":"The issue title"}}}`)
	const description = "Changes an issue.\n\nArgs:\n    owner: who"
	index := New(catalog.New([]catalog.Server{{Name: "s", Tools: []catalog.Tool{
		{Name: "a_issue", Description: description, InputSchema: schema}, {Name: "b_issue", Description: description, InputSchema: schema},
	}}}))
	items := mustSearch(t, index, Query{Query: "issue"}).Items
	if !strings.Contains(items[0].Signature, "A user or a team") || strings.Contains(items[0].Signature, "The issue title") || !strings.Contains(items[0].Description, "who") {
		t.Errorf("the first item is %v", items[0])
	}
	if strings.Contains(items[1].Signature, "A user") || !strings.Contains(items[1].Signature, "3") || items[1].Description != "Changes an issue." {
		t.Errorf("the second item is %v", items[1])
	}
	if item := mustSearch(t, index, Query{Query: "s.b_issue"}).Items[0]; !strings.Contains(item.Signature, "A user") || !strings.Contains(item.Signature, "The issue title") {
		t.Errorf("by its path, the item is %v", item)
	}
}

func TestEqualToolOfAnotherServerRefersToFirst(t *testing.T) {
	tools := []catalog.Tool{{Name: "query", InputSchema: []byte(`{"properties":{"statement":{"type":"string"}}}`)}}
	items := mustSearch(t, New(catalog.New([]catalog.Server{{Name: "a", Tools: tools}, {Name: "b", Tools: tools}})), Query{Query: "query"}).Items
	if !strings.Contains(items[0].Signature, "statement") || items[1].Signature != "tools.b.query: typeof tools.a.query" {
		t.Errorf("got %v", items)
	}
}

func TestHeldOutTargetsAreInNoTuningSet(t *testing.T) {
	tuningTargets := map[string]bool{}
	for _, set := range []string{"everyday", "livemcpbench", "mcpproxy", "metatool"} {
		for _, q := range loadQueries(t, catalogtest.Path(t, "search/"+set+"/queries.jsonl")) {
			for _, target := range q.Relevant {
				_, name, _ := strings.Cut(target, "/")
				tuningTargets[name] = true
			}
		}
	}
	for _, q := range loadQueries(t, "testdata/held_out.jsonl") {
		for _, target := range q.Relevant {
			if _, name, _ := strings.Cut(target, "/"); tuningTargets[name] {
				t.Errorf("%s is a target of a tuning set", target)
			}
		}
	}
}
