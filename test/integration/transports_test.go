//go:build integration

package integration

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/upstream"
)

func callOnce(t *testing.T, pool *upstream.Pool, tool, input string) string {
	t.Helper()
	results := make(chan bindings.Result, 1)
	pool.Start(&bindings.Invocation{Server: "everything", Tool: tool, Input: []byte(input), Done: func(r bindings.Result) { results <- r }})
	result := <-results
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	return string(result.Raw)
}

func TestReferenceServerResourcesAndPrompts(t *testing.T) {
	for _, config := range []upstream.Config{{Command: findNPMProgram(t, "mcp-server-everything")}, {URL: startEverythingServer(t)}} {
		config.Name = "everything"
		pool := upstream.New([]upstream.Config{config}, upstream.Options{})
		defer pool.Close()
		assertContains(t, callOnce(t, pool, "list_resources", "{}"), `"uri":"demo://`, `"uriTemplate":"demo://resource/dynamic/text/`)
		assertContains(t, callOnce(t, pool, "read_resource", `{"uri":"demo://resource/dynamic/text/3"}`), "Resource 3")
		assertContains(t, callOnce(t, pool, "list_prompts", "{}"), "args-prompt")
		assertContains(t, callOnce(t, pool, "get_prompt", `{"name":"args-prompt","arguments":{"city":"Oslo"}}`), "Oslo")
	}
}

// TestReconnectAfterReferenceServerRestart moves an address to a second server, which knows nothing of the first one's session.
func TestReconnectAfterReferenceServerRestart(t *testing.T) {
	var target atomic.Pointer[url.URL]
	restart := func() {
		address, _ := url.Parse(startEverythingServer(t))
		target.Store(address)
	}
	restart()
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = target.Load()
			r.Out.Host = ""
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	defer proxy.Close()
	pool := upstream.New([]upstream.Config{{Name: "everything", URL: proxy.URL}}, upstream.Options{})
	defer pool.Close()
	assertContains(t, callOnce(t, pool, "echo", `{"message":"before"}`), "Echo: before")
	restart()
	assertContains(t, callOnce(t, pool, "echo", `{"message":"after"}`), "Echo: after")
}
