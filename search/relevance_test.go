package search

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/codemode/codemode/internal/testutil/catalogtest"
	"github.com/codemode/codemode/internal/typescript"
)

type labelledQuery struct {
	Query    string   `json:"query"`
	Relevant []string `json:"relevant"` // server/tool
}

func loadQueries(t testing.TB, file string) []labelledQuery {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Skip(err)
	}
	var queries []labelledQuery
	for line := range strings.Lines(string(data)) {
		var q labelledQuery
		err := json.Unmarshal([]byte(line), &q)
		if err != nil {
			t.Fatal(err)
		}
		queries = append(queries, q)
	}
	return queries
}

func TestLabelledSets(t *testing.T) {
	for _, set := range []struct {
		name, catalog, queries string
		target                 float64
	}{
		{"everyday", "catalogs", catalogtest.Path(t, "search/everyday/queries.jsonl"), 0.90},
		{"held out", "catalogs", "testdata/held_out.jsonl", 0.75}, // model-written and model-labelled; never tune on it
		{"livemcpbench", "search/livemcpbench/catalog", catalogtest.Path(t, "search/livemcpbench/queries.jsonl"), 0.77},
		{"mcpproxy", "search/mcpproxy/catalog", catalogtest.Path(t, "search/mcpproxy/queries.jsonl"), 0.87},
		{"metatool", "search/metatool/catalog", catalogtest.Path(t, "search/metatool/queries.jsonl"), 0.73},
	} {
		t.Run(set.name, func(t *testing.T) {
			index := New(catalogtest.Load(t, set.catalog))
			queries := loadQueries(t, set.queries)
			var hitsAt1, hitsAt5 float64
			var sizes []int
			for _, q := range queries {
				result := mustSearch(t, index, Query{Query: q.Query})
				rank := slices.IndexFunc(result.Items, func(item Item) bool {
					e := index.catalog.Find(item.Path)
					return slices.Contains(q.Relevant, e.Server+"/"+e.Name)
				})
				if rank == 0 {
					hitsAt1++
				}
				if 0 <= rank && rank < 5 {
					hitsAt5++
				}
				text, _ := json.Marshal(result)
				sizes = append(sizes, typescript.Length(string(text)))
			}
			slices.Sort(sizes)
			queryCount := float64(len(queries))
			median := sizes[len(sizes)/2]
			maxSize := slices.Max(sizes)
			t.Logf("hit@1 %.3f, hit@5 %.3f; a result has %d characters at the median, %d at worst", hitsAt1/queryCount, hitsAt5/queryCount, median, maxSize)
			if hitsAt5/queryCount < set.target || median > 4000 || maxSize > 12000 {
				t.Errorf("expected hit@5 of %.2f, and at most 4000 and 12000 characters", set.target)
			}
		})
	}
}

func mustSearch(t testing.TB, index *Index, q Query) Result {
	t.Helper()
	result, err := index.Search(q, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func BenchmarkSearch(b *testing.B) {
	index := New(catalogtest.Load(b, "catalogs"))
	queries := loadQueries(b, catalogtest.Path(b, "search/everyday/queries.jsonl"))
	for i := 0; b.Loop(); i++ {
		mustSearch(b, index, Query{Query: queries[i%len(queries)].Query})
	}
}

func BenchmarkIndex(b *testing.B) {
	c := catalogtest.Load(b, "catalogs")
	for b.Loop() {
		New(c)
	}
}
