package blackbox_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/codemode/codemode/internal/rawjson"
)

// sendRequest sends "METHOD /path" with headers given as names and values. The caller "" has no token.
func (s *servedHost) sendRequest(t testing.TB, caller, route, body string, headers ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	if caller != "" {
		request.Header.Set("Authorization", "Bearer "+teamTokens[caller])
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// fetchBody sends a request and returns the response body. The response must have the given status, and must match the
// OpenAPI document if that describes the route.
func (s *servedHost) fetchBody(t testing.TB, status int, caller, route, body string, headers ...string) string {
	t.Helper()
	response := s.sendRequest(t, caller, route, body, headers...)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		t.Fatalf("%s as %q: %s %.500s", route, caller, response.Status, text)
	}
	for pattern, operation := range listDocumentedRoutes(t) {
		if regexp.MustCompile(`^` + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, `[^/]+`) + `(\?|$)`).MatchString(route) {
			if schema := getMember(operation, "responses", fmt.Sprint(status), "content", "application/json", "schema"); schema != "" {
				assertMatchesSchema(t, schema, text)
			}
		}
	}
	return string(text)
}

func getMember(object string, path ...string) string {
	for _, name := range path {
		object = string(rawjson.Get([]byte(object), name))
	}
	return object
}

func getString(object string, path ...string) string {
	return strings.Trim(getMember(object, path...), `"`)
}

func readOpenAPIDocument(t testing.TB) string {
	document, err := os.ReadFile("../../internal/server/httpapi/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(document)
}

func listDocumentedRoutes(t testing.TB) map[string]string {
	routes := map[string]string{}
	for path, methods := range rawjson.Members([]byte(getMember(readOpenAPIDocument(t), "paths"))) {
		for method, operation := range rawjson.Members(methods) {
			routes[strings.ToUpper(string(method))+" "+string(path)] = string(operation)
		}
	}
	return routes
}

func assertMatchesSchema(t testing.TB, schemaText string, data []byte) {
	t.Helper()
	schemaWithDefs := `{"allOf":[` + schemaText + `],"$defs":` + getMember(readOpenAPIDocument(t), "components", "schemas") + `}`
	var schema jsonschema.Schema
	var value any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(schemaWithDefs, "#/components/schemas", "#/$defs")), &schema); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("not JSON: %s", data)
	}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		t.Errorf("%v\n%.500s", err, data)
	}
}

func encodeRunBody(code, session string, wait bool) string {
	body, _ := json.Marshal(map[string]any{"code": code, "session": session, "wait": wait})
	return string(body)
}

// openEventStream returns a function that reads up to the next event of a type, or of any type for "".
func (s *servedHost) openEventStream(t testing.TB, caller, query string) func(kind string) string {
	response := s.sendRequest(t, caller, "GET /api/events"+query, "")
	t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(kind string) string {
		t.Helper()
		for lines.Scan() {
			if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
				assertMatchesSchema(t, `{"$ref":"#/components/schemas/Event"}`, []byte(data))
				if kind == "" || getString(data, "type") == kind {
					return data
				}
			}
		}
		t.Fatalf("the stream ended before %s", kind)
		return ""
	}
}

// initializeSession opens a legacy MCP session and returns its id.
func (s *servedHost) initializeSession(t testing.TB, caller string) string {
	response := s.sendRequest(t, caller, "POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Header.Get("Mcp-Session-Id")
}
