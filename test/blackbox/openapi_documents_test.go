package blackbox_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode"
)

func TestOpenAPISwaggerDocument(t *testing.T) {
	mock := startAPIMock(t, nil)
	document := "\ufeff" + strings.ReplaceAll(`{"swagger": "2.0", "host": "`+mock.Listener.Addr().String()+`", "basePath": "/api", "schemes": ["http"],
		"parameters": {"tags": {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}, "collectionFormat": "pipes"}},
		"paths": {"/pets/{id}": {
			"get": {"parameters": [{"$ref": "#/parameters/tags"}, {"name": "id", "in": "path", "type": "integer"},
				{"name": "a", "in": "query", "type": "array"}, {"name": "b", "in": "query", "type": "array", "collectionFormat": "multi"}],
				"responses": {"200": {"schema": {"$ref": "#/definitions/Pet"}}}},
			"put": {"parameters": [{"name": "pet", "in": "body", "schema": {"$ref": "#/definitions/Pet"}}]},
			"post": {"parameters": [{"name": "name", "in": "formData", "type": "string", "required": true}]},
			"patch": {"parameters": [{"name": "photo", "in": "formData", "type": "file"}]}}},
		"definitions": {"Pet": {"properties": {"name": {"type": "string", "x-nullable": true}}}}}`, "\n", "\r\n")
	api := describeAPI(t, mock, document)
	api.BaseURL = ""
	host := newAPIHost(t, api)
	for _, test := range []struct{ call, expected string }{
		{`get_pets_by_id({id: 1, tags: ["x", "y"], a: [1, 2], b: [1, 2]})`, "/api/pets/1?tags=x%7Cy&a=1,2&b=1&b=2 "},
		{`put_pets_by_id({id: 1, body: {name: null}})`, `/api/pets/1 {"name":null}`},
		{`post_pets_by_id({id: 1, body: {name: "a b"}})`, "/api/pets/1 name=a%20b"},
		{`patch_pets_by_id({id: 1, body: {photo: "abc"}})`, `name="photo"; filename="photo"`},
	} {
		expect(t, host, script("return tools.api."+test.call), `json {"id":1}`)
		if request := mock.getLastRequest(t); !strings.Contains(request.uri+" "+request.body, test.expected) {
			t.Errorf("%s: got %v, expected %q", test.call, request, test.expected)
		}
	}
	expect(t, host, script(`return search("tools.api.get_pets_by_id").items[0].signature`), "has Promise<{name?: string | null}>")
}

func TestOpenAPIBadOperationLosesOnlyItself(t *testing.T) {
	directory := t.TempDir()
	writeAPIFile(t, directory, "outside.yaml", "name: leaked\nin: query")
	writeAPIFile(t, directory, "api/paths/pets.yaml", "get: {operationId: listPets, responses: {200: {content: {application/json: {schema: {$ref: '../schemas/pet.json'}}}}}}")
	writeAPIFile(t, directory, "api/schemas/pet.json", `{"properties": {"owner": {"$ref": "../openapi.yaml#/components/schemas/Owner"}}}`)
	document := writeAPIFile(t, directory, "api/openapi.yaml", `
openapi: 3.0.0
paths:
  /pets: {$ref: paths/pets.yaml}
  /a-b: {get: {}, put: {operationId: listPets}}
  /a/b: {get: {}}
  /bad:
    get: {operationId: dangling, parameters: [{$ref: '#/nowhere'}]}
    put: {operationId: circular, requestBody: {$ref: '#/components/loop'}}
    post: {operationId: outside, parameters: [{$ref: ../outside.yaml}]}
    patch: {operationId: untyped, requestBody: {content: {application/json: {schema: {$ref: missing.yaml}}}}}
    delete: 7
components:
  loop: {$ref: '#/components/loop'}
  schemas: {Owner: {properties: {nickname: {type: string}}}}
`)
	host := newAPIHost(t, codemode.API{Name: "api", Document: document, BaseURL: startAPIMock(t, nil).URL})
	expect(t, host, script(`search("pets"); return Object.keys(tools.api).map(name => name.replace(/_[0-9a-f]{8}$/, "_HASH"))`),
		`json ["get_a_b_HASH", "get_a_b_HASH", "listPets", "put_a_b", "untyped"]`)
	expect(t, host, script(`return search("tools.api.listPets").items[0].signature`), "has {owner?: {nickname?: string}}")
	warnings := strings.Join(host.Status()[0].Warnings, "\n")
	for _, expected := range []string{
		`dangling (GET /bad) is not callable: a parameter is invalid: $ref "#/nowhere" has no target`, "is circular", "outside the directory of the document",
		"untyped (PATCH /bad) has a type that is partly unknown", "delete_bad (DELETE /bad) is not callable",
	} {
		if !strings.Contains(warnings, expected) {
			t.Errorf("expected %q in:\n%s", expected, warnings)
		}
	}
}

func TestOpenAPIUnusableDocuments(t *testing.T) {
	mock := startAPIMock(t, nil)
	for document, expected := range map[string]string{
		"{\"openapi\": \"3.0.0\",\n\"paths\": {]}": "line 2: invalid JSON",
		"openapi: 3.0.0\npaths: [\n":               "line",
		"<!doctype html>":                          "HTML",
		"name: value":                              "not an OpenAPI document",
		"swagger: '1.2'":                           `version is "1.2"`,
		"":                                         "empty",
	} {
		expect(t, newAPIHost(t, describeAPI(t, mock, document)), script("await tools.api.any()"), "error "+expected, "has openapi.yaml")
	}
	api := describeAPI(t, mock, "")
	if err := os.Truncate(api.Document, 1<<30); err != nil { // a sparse file
		t.Fatal(err)
	}
	expect(t, newAPIHost(t, api), script("await tools.api.any()"), "error larger than the limit of 128")
}

func TestOpenAPIToolFilters(t *testing.T) {
	api := describeAPI(t, startAPIMock(t, nil), `
openapi: 3.0.0
paths:
  /a: {get: {operationId: pets/list, tags: [Pet Store]}, delete: {operationId: pets/purge, tags: [Pet Store, admin]}}
  /b: {get: {operationId: users/list}, put: {operationId: users/update}}
  /c: {get: {operationId: getOrder}, put: {operationId: putOrder}}`)
	api.EnabledTools = []string{"Pet Store", "users/*", "getOrder", "petz"}
	api.DisabledTools = []string{"admin", "users_update"}
	host := newAPIHost(t, api)
	expect(t, host, script(`search("list"); return Object.keys(tools.api)`), `json ["getOrder", "pets_list", "users_list"]`)
	assertAPIText(t, "warnings", strings.Join(host.Status()[0].Warnings, "\n"), `the enabledTools entry "petz" matches no operation or tag`)
}

func formatOneOperation(server, name string) string {
	return fmt.Sprintf(`{"openapi": "3.0.0", "servers": [{"url": %q}], "paths": {"/a": {"get": {"operationId": %q}}}}`, server, name)
}

func TestOpenAPIDocumentFromURL(t *testing.T) {
	other := startAPIMock(t, nil)
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		documents := map[string]string{"/docs/relative": formatOneOperation("../v2", "getA"), "/foreign": formatOneOperation(other.URL, "getA"), "/v2/a": "2"}
		writeAPIResponse(w, 200, "application/json", documents[r.URL.Path])
	})
	headers := map[string]string{"Authorization": "Bearer token-2c7e9a4b"}
	expect(t, newAPIHost(t, codemode.API{Name: "api", Document: mock.URL + "/docs/relative", Headers: headers}), script("return tools.api.getA()"), "json 2")
	assertAPIText(t, "Authorization for the document", mock.listRequests()[0].header.Get("Authorization"), headers["Authorization"])

	api := codemode.API{Name: "api", Document: mock.URL + "/foreign", Headers: headers}
	expect(t, newAPIHost(t, api), script("return tools.api.getA()"), "error set baseUrl")
	api.BaseURL = other.URL
	expect(t, newAPIHost(t, api), script("return tools.api.getA()"), `json {"id":1}`)
	assertAPIText(t, "Authorization for a document on another origin", mock.getLastRequest(t).header.Get("Authorization"), "")
	if len(other.listRequests()) != 1 {
		t.Errorf("expected one request, got %v", other.listRequests())
	}
}

func TestOpenAPICacheFollowsTheDocument(t *testing.T) {
	var name atomic.Value
	var downloadCount atomic.Int32
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		current := name.Load().(string)
		w.Header().Set("ETag", `"`+current+`"`)
		switch {
		case r.URL.Path == "/a":
			writeAPIResponse(w, 200, "application/json", "1")
		case r.Header.Get("If-None-Match") == `"`+current+`"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			downloadCount.Add(1)
			writeAPIResponse(w, 200, "application/json", formatOneOperation("/", current))
		}
	})
	directory := t.TempDir()
	callTools := func(tool string) {
		t.Helper()
		host := newHost(t, codemode.Options{Servers: []codemode.Server{}, CacheDir: filepath.Join(directory, "cache"), APIs: []codemode.API{
			{Name: "remote", Document: mock.URL + "/openapi.json"}, {Name: "local", Document: filepath.Join(directory, "openapi.json"), BaseURL: mock.URL},
		}})
		expect(t, host, script(fmt.Sprintf("return await tools.remote.%s() + await tools.local.%[1]s()", tool)), "json 2")
		host.Close()
	}
	for _, tool := range []string{"getFirst", "getSecond"} {
		name.Store(tool)
		writeAPIFile(t, directory, "openapi.json", formatOneOperation("/", tool))
		callTools(tool)
		downloadCount.Store(0)
		callTools(tool)
		if downloadCount.Load() != 0 {
			t.Errorf("an unchanged document was downloaded %d times", downloadCount.Load())
		}
	}
}
