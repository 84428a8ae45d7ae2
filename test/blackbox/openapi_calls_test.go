package blackbox_test

import (
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode"
)

const shopDocument = `
openapi: 3.1.0
info: {title: Shop}
paths:
  /repos/{owner}/{repo}/issues:
    parameters:
      - {name: owner, in: path, schema: {type: string}}
      - {name: repo, in: path, schema: {type: string}}
    get:
      operationId: issues/list-for-repo
      parameters:
        - {name: state, in: query, schema: {enum: [open, closed]}}
        - {name: per_page, in: query, schema: {type: integer}}
        - {name: repo, in: query}
        - {name: repo, in: header}
        - {name: session, in: cookie}
    delete: {operationId: deleteIssues}
    post:
      operationId: createIssue
      parameters: [{name: body, in: query}]
      requestBody:
        content:
          application/json:
            schema:
              required: [id, title]
              properties: {id: {type: integer, readOnly: true}, title: {type: string}}
  /customers:
    post:
      operationId: PostCustomers
      requestBody:
        content:
          application/x-www-form-urlencoded:
            encoding: {expand: {style: deepObject}, note: {contentType: application/json}, ids: {style: form, explode: false}}
  /files:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                file: {type: string, format: binary}
                extras: {type: array, items: {$ref: '#/components/schemas/File'}}
                meta: {type: object}
    put:
      operationId: putBytes
      requestBody: {content: {application/octet-stream: {}}}
    patch:
      operationId: patchFile
      requestBody:
        content:
          application/json-patch+json: {schema: {type: object}}
          application/merge-patch+json: {schema: {type: object}}
          text/markdown: {}
          application/x-ndjson: {}
  /responses/{kind}:
    get: {operationId: getResponse}
    post: {operationId: addResponse}
components:
  schemas:
    File: {type: string, contentMediaType: image/png}
`

func TestOpenAPIRequests(t *testing.T) {
	mock := startAPIMock(t, nil)
	api := describeAPI(t, mock, shopDocument)
	api.BaseURL += "/v1/"
	host := newAPIHost(t, api)
	for _, test := range []struct{ call, uri, contentType, body string }{
		{`["issues/list-for-repo"]({owner: "a/../b", repo: "r?x#%2F é", state: "open", per_page: 5})`,
			"/v1/repos/a%2F..%2Fb/r%3Fx%23%252F%20%C3%A9/issues?state=open&per_page=5", "", ""},
		{`.issues_list_for_repo({owner: "a", repo: "b", query_repo: "c&d=e", per_page: 9007199254740993n})`,
			"/v1/repos/a/b/issues?per_page=9007199254740993&repo=c%26d%3De", "", ""},
		{`.createIssue({owner: "a", repo: "b", query_body: "q", body: {title: "t", z: 9007199254740993n, a: null}})`,
			"/v1/repos/a/b/issues?body=q", "application/json", `{"title":"t","z":9007199254740993,"a":null}`},
		{`.PostCustomers({body: {name: "A & B", metadata: {tier: "gold"}}})`,
			"/v1/customers", "application/x-www-form-urlencoded", "name=A%20%26%20B&metadata%5Btier%5D=gold"},
		{`.PostCustomers({body: {expand: ["a"], tags: [1, 2], ids: [1, 2], note: {a: 1}, items: [{n: 2}]}})`,
			"/v1/customers", "application/x-www-form-urlencoded", "expand%5B0%5D=a&tags=1&tags=2&ids=1,2&note=%7B%22a%22%3A1%7D&items%5B0%5D%5Bn%5D=2"},
		{`.putBytes({body: new Uint8Array([0, 255])})`, "/v1/files", "application/octet-stream", "\x00\xff"},
		{`.putBytes({body: Buffer.from([1, 254])})`, "/v1/files", "application/octet-stream", "\x01\xfe"},
		{`.putBytes({body: {base64: "AP8=", contentType: "image/png"}})`, "/v1/files", "image/png", "\x00\xff"},
		{`.patchFile({body: {a: 1}})`, "/v1/files", "application/merge-patch+json", `{"a":1}`},
		{`.patchFile({body: [{op: "remove", path: "/a"}]})`, "/v1/files", "application/json-patch+json", `[{"op":"remove","path":"/a"}]`},
		{`.patchFile({body: "# é", contentType: "text/markdown"})`, "/v1/files", "text/markdown", "# é"},
		{`.patchFile({body: [{a: 1}, 2], contentType: "application/x-ndjson"})`, "/v1/files", "application/x-ndjson", "{\"a\":1}\n2\n"},
	} {
		expect(t, host, script("return tools.api"+test.call), `json {"id":1}`)
		request := mock.getLastRequest(t)
		assertAPIText(t, test.call, request.uri+" "+request.header.Get("Content-Type")+" "+request.body, test.uri+" "+test.contentType+" "+test.body)
	}

	expect(t, host, script(`return tools.api.issues_list_for_repo({owner: "a", repo: "b", header_repo: "h", session: "x=; admin=1"})`), `json {"id":1}`)
	header := mock.getLastRequest(t).header
	assertAPIText(t, "header and cookie", header.Get("Repo")+" "+header.Get("Cookie"), "h session=x=%3B%20admin=1")
}

func TestOpenAPIRefusesInputThatIsNotData(t *testing.T) {
	mock := startAPIMock(t, nil)
	host := newAPIHost(t, describeAPI(t, mock, shopDocument))
	for call, expected := range map[string]string{
		`deleteIssues({owner: "a", repo: ".."})`:                                              "repo is a path segment",
		`deleteIssues({owner: "", repo: "b"})`:                                                "owner is a path segment",
		`deleteIssues({owner: "a"})`:                                                          "repo",
		`issues_list_for_repo({owner: "a", repo: "b", header_repo: "x\r\nAuthorization: y"})`: "line break",
		`issues_list_for_repo({owner: "a", repo: "b", state: "shut"})`:                        `"open"`,
		`createIssue({owner: "a", repo: "b", title: "t"})`:                                    "title",
		`upload({body: {file: {text: "", filename: "a\r\nX: y"}}})`:                           "line break",
		`upload({body: {"a\r\nX: y": 1}})`:                                                    "line break",
		`putBytes({body: {base64: "?"}})`:                                                     "not a valid file",
	} {
		result := expect(t, host, script("await tools.api."+call), "error was not called", "has "+expected, "lacks may have taken effect")
		if len(result.Calls) > 0 && result.Calls[0].Sent {
			t.Errorf("%s is recorded as sent", call)
		}
	}
	if requests := mock.listRequests(); requests != nil {
		t.Errorf("expected no request, got %v", requests)
	}
}

func TestOpenAPIMultipartBody(t *testing.T) {
	mock := startAPIMock(t, nil)
	expect(t, newAPIHost(t, describeAPI(t, mock, shopDocument)), script(`return tools.api.upload({body: {
		file: {filename: 'a"b.png', contentType: "image/png", data: new Uint8Array([0, 255])}, extras: ["one", {base64: "dHdv"}], meta: {a: 1}, tags: ["x", 2],
	}})`), `json {"id":1}`)
	request := mock.getLastRequest(t)
	_, parameters, _ := mime.ParseMediaType(request.header.Get("Content-Type"))
	reader := multipart.NewReader(strings.NewReader(request.body), parameters["boundary"])
	var parts []string
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		content, _ := io.ReadAll(part)
		parts = append(parts, fmt.Sprintf("%s|%s|%s|%s", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), content))
	}
	expected := []string{
		"file|a\"b.png|image/png|\x00\xff", "extras|extras|application/octet-stream|one", "extras|extras|application/octet-stream|two",
		`meta||application/json|{"a":1}`, "tags|||x", "tags|||2",
	}
	if !slices.Equal(parts, expected) {
		t.Errorf("got parts %q, expected %q", parts, expected)
	}
}

func respondByKind(w http.ResponseWriter, r *http.Request) {
	switch strings.TrimPrefix(r.URL.Path, "/responses/") {
	case "json":
		w.Header().Set("Link", `<next>; rel="next"`)
		w.Header().Set("Set-Cookie", "session=abc")
		writeAPIResponse(w, 201, "application/vnd.api+json", "\ufeff"+`{"z": 9007199254740993, "a": 1}`+"\n")
	case "text":
		writeAPIResponse(w, 200, "text/csv; charset=ISO-8859-1", "caf\xe9")
	case "binary":
		writeAPIResponse(w, 200, "application/pdf", "\x00\xff")
	case "empty":
		w.WriteHeader(http.StatusNoContent)
	case "missing":
		writeAPIResponse(w, 404, "application/json", `{"message": "no such repository"}`)
	case "large":
		writeAPIResponse(w, 200, "text/plain", strings.Repeat("x", 2<<20))
	default:
		writeAPIResponse(w, 500, "text/plain", "the database is down")
	}
}

func TestOpenAPIResponses(t *testing.T) {
	options := codemode.Options{Servers: []codemode.Server{}, APIs: []codemode.API{describeAPI(t, startAPIMock(t, respondByKind), shopDocument)}}
	options.Limits.Result = 1 << 20
	host := newHost(t, options)
	expect(t, host, script(`return tools.api.getResponse({kind: "json"})`), `text {"z":9007199254740993,"a":1}`)
	expect(t, host, script(`return Promise.all(["text", "binary", "empty"].map(kind => tools.api.getResponse({kind})))`),
		`json ["café", {"contentType": "application/pdf", "base64": "AP8="}, null]`)
	expect(t, host, script(`const {status, headers, body} = await tools.api.getResponse.raw({kind: "json"}); return [status, headers.link, "set-cookie" in headers, body.a]`),
		`json [201, "<next>; rel=\"next\"", false, 1]`)
	expect(t, host, script(`return (await tools.api.getResponse.raw({kind: "missing"})).status`), "json 404")
	expect(t, host, script(`return tools.api.getResponse({kind: "missing"}).catch(e => [e.status, e.body, e.message.includes("no such repository")])`),
		`json [404, {"message": "no such repository"}, true]`)
	expect(t, host, script(`await tools.api.addResponse({kind: "missing"})`), "error HTTP 404", "lacks may have taken effect")
	expect(t, host, script(`await tools.api.addResponse({kind: "broken"})`), "error the database is down", "has may have taken effect")
	expect(t, host, script(`await tools.api.getResponse({kind: "large"})`), "error limits.result")
}

func TestOpenAPIEffects(t *testing.T) {
	mock := startAPIMock(t, nil)
	var questionCount atomic.Int32
	host := newHost(t, codemode.Options{
		Servers: []codemode.Server{}, APIs: []codemode.API{describeAPI(t, mock, shopDocument)},
		Ask: func(context.Context, codemode.Question) (codemode.Answer, error) {
			questionCount.Add(1)
			return codemode.Answer{}, nil
		},
	})
	expect(t, host, script(`return ["issues_list_for_repo", "createIssue", "PostCustomers", "putBytes", "patchFile", "deleteIssues"]
		.map(name => search("tools.api." + name).items[0].effect)`),
		`json ["read-only", "additive", "destructive", "destructive", "destructive", "destructive"]`)
	expect(t, host, script(`await tools.api.deleteIssues({owner: "a", repo: "b"})`), "error deleteIssues")
	if questionCount.Load() != 1 || mock.listRequests() != nil {
		t.Errorf("%d questions and the requests %v, expected 1 question and no request", questionCount.Load(), mock.listRequests())
	}
}

func TestOpenAPIWritesOverlapOnlyAcrossPaths(t *testing.T) {
	var mu sync.Mutex
	inFlightByPath := map[string]int{}
	var arrivals sync.WaitGroup
	arrivals.Add(2)
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		inFlightByPath[r.URL.Path]++
		if inFlightByPath[r.URL.Path] > 1 {
			t.Errorf("two writes to %s overlap", r.URL.Path)
		}
		mu.Unlock()
		if r.URL.Query().Get("body") == "0" { // The first write to each path responds only when the other has arrived.
			arrivals.Done()
			arrivals.Wait()
		}
		mu.Lock()
		inFlightByPath[r.URL.Path]--
		mu.Unlock()
		w.WriteHeader(http.StatusNoContent)
	})
	expect(t, newAPIHost(t, describeAPI(t, mock, shopDocument)), script(`
		await Promise.all(["a", "b"].flatMap(repo => [0, 1, 2, 3].map(index => tools.api.createIssue({owner: "o", repo, query_body: index}))));
		return 1`), "json 1")
	order := ""
	for _, request := range mock.listRequests() {
		if index, found := strings.CutPrefix(request.uri, "/repos/o/a/issues?body="); found {
			order += index
		}
	}
	assertAPIText(t, "order of the writes to one path", order, "0123")
}

func TestOpenAPIWaitsForARateLimit(t *testing.T) {
	var requestCount atomic.Int32
	mock := startAPIMock(t, func(w http.ResponseWriter, r *http.Request) {
		isFirst := requestCount.Add(1) == 1
		switch {
		case r.URL.Path == "/responses/quota":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		case isFirst:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			writeAPIResponse(w, 200, "application/json", "1")
		}
	})
	host := newAPIHost(t, describeAPI(t, mock, shopDocument))
	expect(t, host, script(`return tools.api.createIssue({owner: "a", repo: "b", body: {title: "t"}})`), "json 1")
	assertAPIText(t, "body of the second attempt", mock.getLastRequest(t).body, `{"title":"t"}`)
	expect(t, host, script(`return tools.api.getResponse({kind: "quota"}).catch(e => [e.status, e.retryAfter])`), "json [429, 3600]")
}

func TestOpenAPIUnreachableServerSendsNothing(t *testing.T) {
	mock := startAPIMock(t, nil)
	host := newAPIHost(t, describeAPI(t, mock, shopDocument))
	mock.Close()
	expect(t, host, script(`await tools.api.addResponse({kind: "a"})`), "error was not called", "lacks may have taken effect")
}
