// Package httpapi implements the Session API: JSON over HTTP for dashboards, bots and the inspector.
//
//	openapi.json  the specification
//	api.go        routing, request parsing, response encoding and error statuses
//	runs.go       runs and sessions
//	export.go     a run as the files of a test
//	events.go     the event stream, and the summary that a client can poll instead
//	questions.go  pending permission requests and elicitations
//	forms.go      validation of the content that answers an elicitation
//	operator.go   what the operator role may read and answer, and usage counts
//	tools.go      servers, search and the tool description
package httpapi

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/server/httpbody"
	"github.com/codemode/codemode/internal/server/mcpserver"
	"github.com/codemode/codemode/internal/store/history"
	"github.com/codemode/codemode/internal/store/usage"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/run"
	"github.com/codemode/codemode/search"
)

//go:embed openapi.json
var openAPIDocument []byte

// A Host executes scripts, searches the catalog and reports the status of its servers.
type Host interface {
	mcpserver.Host
	Search(ctx context.Context, caller, session string, query search.Query) (search.Result, error)
	Status() []bindings.Status
	ResolveIdentity(ctx context.Context, caller string) policy.Identity
}

// An API handles the requests of authenticated callers.
type API struct {
	Host    Host
	History *history.Store
	Usage   *usage.Store
	Limits  limits.Limits

	// Ask is the run.Request.Ask of the runs that the API starts.
	Ask func(context.Context, run.Question) (run.Answer, error)

	// ExportRecording encodes an ended run as a recording.
	ExportRecording RecordingExporter

	// RedactScript masks the secrets in a script that is exported.
	RedactScript func(code string) string

	// WithShutdown derives a context that is cancelled at shutdown. Event streams and waits use it.
	WithShutdown func(context.Context) (context.Context, func())

	backgroundRuns sync.WaitGroup
}

// WaitForBackgroundRuns waits for the runs that were started with "wait": false.
func (a *API) WaitForBackgroundRuns() { a.backgroundRuns.Wait() }

// A request is an authenticated HTTP request.
type request struct {
	*http.Request
	writer     http.ResponseWriter
	query      url.Values
	caller     string
	history    *history.CallerHistory // that of the run, session or question in the path
	lister     historyLister          // for the lists of runs and questions
	isOperator bool
}

// A handler returns the value to send as JSON with status 200, or nil if it has written the response itself.
type handler func(request) (any, error)

// RegisterRoutes adds the API's routes to mux. getCaller returns the authenticated caller of a request.
func (a *API) RegisterRoutes(mux *http.ServeMux, getCaller func(*http.Request) string) {
	for pattern, handle := range map[string]handler{
		"GET /api/openapi.json":                  getOpenAPIDocument,
		"POST /api/runs":                         a.startRun,
		"GET /api/runs":                          listRuns,
		"GET /api/runs/{run}":                    getRun,
		"GET /api/runs/{run}/calls/{call}":       getCall,
		"POST /api/runs/{run}/interrupt":         interruptRuns,
		"GET /api/runs/{run}/wait":               a.waitUntilIdle,
		"GET /api/runs/{run}/script":             a.downloadScript,
		"GET /api/runs/{run}/test":               a.downloadTest,
		"GET /api/runs/{run}/recording":          a.downloadRecording,
		"GET /api/sessions":                      listSessions,
		"POST /api/sessions/{session}/interrupt": interruptRuns,
		"GET /api/sessions/{session}/wait":       a.waitUntilIdle,
		"GET /api/events":                        a.streamEvents,
		"GET /api/activity":                      getActivity,
		"GET /api/questions":                     listQuestions,
		"POST /api/questions/{question}":         a.answerQuestion,
		"GET /api/usage":                         a.listUsage,
		"GET /api/servers":                       a.listServers,
		"GET /api/search":                        a.searchTools,
		"GET /api/description":                   a.getDescription,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			authorized, err := a.newRequest(w, r, getCaller(r))
			var value any
			if err == nil {
				value, err = handle(authorized)
			}
			if err != nil {
				WriteError(w, selectErrorStatus(err), err.Error())
			} else if value != nil {
				writeJSON(w, http.StatusOK, value)
			}
		})
	}
}

func getOpenAPIDocument(request) (any, error) { return jsontext.Value(openAPIDocument), nil }

// A statusError is an error with an explicit HTTP status.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// selectErrorStatus returns the HTTP status for err. The default is 400.
func selectErrorStatus(err error) int {
	limitErr, _ := errors.AsType[*limits.Error](err)
	isQueueFull := limitErr != nil && limitErr.Key == "queue"
	statusErr, hasStatus := errors.AsType[statusError](err)
	switch {
	case errors.Is(err, run.ErrClosed), errors.Is(err, run.ErrToolSet), isQueueFull:
		return http.StatusServiceUnavailable
	case hasStatus:
		return statusErr.status
	case errors.As(err, new(history.NotFoundError)):
		return http.StatusNotFound
	case errors.Is(err, history.ErrRunning):
		return http.StatusConflict
	}
	return http.StatusBadRequest
}

// WriteError writes a response with status and the body {"error": message}.
func WriteError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"error": message})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = httpbody.Write(w, append(encodeJSON(value), '\n'))
}

// encodeJSON preserves the key order and number precision of tool data, and replaces invalid UTF-8.
func encodeJSON(value any) []byte {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if err != nil {
		return encodeJSON(map[string]string{"error": err.Error()})
	}
	return data
}

// decodeBody unmarshals the body of r into target. An unknown member is an error.
func (a *API) decodeBody(r request, target any) error {
	body, status, err := httpbody.Read(r.writer, r.Request, mcpserver.MaxMessageSize(a.Limits))
	if err != nil {
		return statusError{err, status}
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	err = json.Unmarshal(body, target, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		return nil
	}
	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok && semanticErr.JSONPointer != "" {
		return fmt.Errorf("the body's member %.100q is unknown or of the wrong type; see /api/openapi.json", semanticErr.JSONPointer.LastToken())
	}
	return fmt.Errorf("the body must be a JSON object: %w", err)
}

// parseIntParam returns the query parameter name, or defaultValue if it is absent.
func (r request) parseIntParam(name string, defaultValue, minValue, maxValue int64) (int64, error) {
	text := r.query.Get(name)
	if text == "" {
		return defaultValue, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < minValue || value > maxValue {
		return 0, fmt.Errorf("%s must be an integer from %d to %d, got %.40q", name, minValue, maxValue, text)
	}
	return value, nil
}
