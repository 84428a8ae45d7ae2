package search_test

import (
	"testing"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/search"
)

func TestRankingOfRESTOperations(t *testing.T) {
	index := search.New(catalog.New([]catalog.Server{{Name: "api", Tools: []catalog.Tool{
		{Name: "a", Title: "List pet photos", Endpoint: "GET /v1/pets/{id}/photos", Effect: catalog.ReadOnly},
		{Name: "b", Title: "List pets", Endpoint: "GET /v1/pets", Effect: catalog.ReadOnly},
		{Name: "c", Title: "Pet", Endpoint: "DELETE /v1/pets/{id}"},
		{Name: "d", Title: "Pet", Endpoint: "GET /v1/pets/{id}", Effect: catalog.ReadOnly},
		{Name: "e", Title: "Summary", Endpoint: "GET /v1/pets/mine", Effect: catalog.ReadOnly, Tags: []string{"Veterinary"}},
	}}}))
	for query, expected := range map[string]string{
		"list pets": "b", "remove a pet": "c", "veterinary": "e", "DELETE /v1/pets/{pet_id}": "c", "get /v1/pets/7": "d", "/v1/pets/mine": "e",
	} {
		result, err := index.Search(search.Query{Query: query}, nil)
		if err != nil || len(result.Items) == 0 || result.Items[0].Path != "tools.api."+expected {
			t.Errorf("%q: got %v, %v, expected %s first", query, result.Items, err, expected)
		}
	}
}
