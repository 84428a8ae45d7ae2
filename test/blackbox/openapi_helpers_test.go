package blackbox_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/codemode/codemode"
)

// A receivedRequest is what an apiMock got.
type receivedRequest struct {
	method, uri, body string
	header            http.Header
}

// An apiMock is an HTTP server on loopback that records its requests.
type apiMock struct {
	*httptest.Server
	mu       sync.Mutex
	requests []receivedRequest
}

// startAPIMock responds with handler, or with {"id":1} if that is nil.
func startAPIMock(t *testing.T, handler http.HandlerFunc) *apiMock {
	mock := &apiMock{}
	mock.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mock.mu.Lock()
		mock.requests = append(mock.requests, receivedRequest{r.Method, r.RequestURI, string(body), r.Header})
		mock.mu.Unlock()
		if handler == nil {
			writeAPIResponse(w, http.StatusOK, "application/json", `{"id":1}`)
		} else {
			handler(w, r)
		}
	}))
	t.Cleanup(mock.Close)
	return mock
}

func writeAPIResponse(w http.ResponseWriter, status int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func (m *apiMock) listRequests() []receivedRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *apiMock) getLastRequest(t *testing.T) receivedRequest {
	t.Helper()
	requests := m.listRequests()
	if len(requests) == 0 {
		t.Fatal("the mock got no request")
	}
	return requests[len(requests)-1]
}

// writeAPIFile writes a file under directory and returns its path.
func writeAPIFile(t *testing.T, directory, name, text string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// describeAPI returns the API "api" with the given document, whose calls go to mock.
func describeAPI(t *testing.T, mock *apiMock, document string) codemode.API {
	return codemode.API{Name: "api", Document: writeAPIFile(t, t.TempDir(), "openapi.yaml", document), BaseURL: mock.URL}
}

// newAPIHost returns a host that has only api, and allows every call.
func newAPIHost(t *testing.T, api codemode.API) *codemode.Host {
	t.Helper()
	return newHost(t, codemode.Options{Servers: []codemode.Server{}, APIs: []codemode.API{api}, AllowDestructive: true})
}

func assertAPIText(t *testing.T, label, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: got %q, expected %q", label, actual, expected)
	}
}
