package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/server/mcpserver"
	"github.com/codemode/codemode/internal/store/history"
	"github.com/codemode/codemode/run"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
	maxQueryBytes   = 1024

	defaultWaitMillis = 30_000
	maxWaitMillis     = 600_000
)

func (a *API) startRun(r request) (any, error) {
	body := struct {
		Code    *string        `json:"code"`
		Input   jsontext.Value `json:"input"`
		Session string         `json:"session"`
		Resume  string         `json:"resume"`
		Skip    []int          `json:"skip"`
		Resend  []int          `json:"resend"`
		Wait    bool           `json:"wait"`
	}{Wait: true}
	if err := a.decodeBody(r, &body); err != nil {
		return nil, err
	}
	if body.Code == nil && body.Resume != "" {
		body.Code = new("")
	}
	if body.Code == nil {
		return nil, errors.New(`the body needs "code", the script to run`)
	}
	if len(body.Session) > mcpserver.MaxSessionIDLength {
		return nil, fmt.Errorf(`"session" is longer than %d bytes`, mcpserver.MaxSessionIDLength)
	}
	_ = body.Input.Compact() // It fails only if the input is absent.
	runRequest := run.Request{
		ID:      run.NewID(),
		Code:    *body.Code,
		Input:   []byte(body.Input),
		Caller:  r.caller,
		Session: cmp.Or(body.Session, run.NewSessionID()),
		Resume:  body.Resume,
		Skip:    body.Skip,
		Resend:  body.Resend,
		Ask:     a.Ask,
		Trace:   run.ReadTraceContext(r.Header),
	}
	if !body.Wait {
		return nil, a.startBackgroundRun(r, runRequest)
	}
	record, err := a.Host.Execute(r.Context(), runRequest)
	if err != nil {
		return nil, statusError{err, http.StatusServiceUnavailable}
	}
	return history.NewRunView(record), nil
}

// startBackgroundRun responds with status 202 as soon as the run is in the history. The run outlives r.
func (a *API) startBackgroundRun(r request, runRequest run.Request) error {
	started, stopWatching := r.history.WatchStart(runRequest.ID)
	defer stopWatching()
	startErr := make(chan error, 1)
	a.backgroundRuns.Go(func() {
		if _, err := a.Host.Execute(context.WithoutCancel(r.Context()), runRequest); err != nil {
			startErr <- err
		}
	})
	select {
	case summary := <-started:
		writeJSON(r.writer, http.StatusAccepted, summary)
		return nil
	case err := <-startErr:
		return statusError{err, http.StatusServiceUnavailable}
	case <-r.Context().Done():
		return r.Context().Err()
	}
}

// A listPage is the response of a list route. Next is null on the last page.
type listPage[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

func newListPage[T any](items []T, nextCursor int64) listPage[T] {
	if nextCursor == 0 {
		return listPage[T]{Items: items}
	}
	return listPage[T]{Items: items, Next: new(strconv.FormatInt(nextCursor, 10))}
}

func (r request) parsePage() (history.Page, error) {
	cursor, err := r.parseIntParam("cursor", 0, 1, math.MaxInt64)
	if err != nil {
		return history.Page{}, errors.New(`cursor must be the "next" of an earlier page`)
	}
	limit, err := r.parseIntParam("limit", defaultPageSize, 1, maxPageSize)
	return history.Page{Cursor: cursor, Limit: int(limit)}, err
}

func listRuns(r request) (any, error) {
	page, err := r.parsePage()
	if err != nil {
		return nil, err
	}
	filter := history.Filter{Session: r.query.Get("session"), Query: r.query.Get("query")}
	if len(filter.Query) > maxQueryBytes {
		return nil, fmt.Errorf("query is longer than %d bytes", maxQueryBytes)
	}
	return newListPage(r.lister.ListRuns(filter, page)), nil
}

func listSessions(r request) (any, error) {
	page, err := r.parsePage()
	if err != nil {
		return nil, err
	}
	return newListPage(r.history.ListSessions(page)), nil
}

func getRun(r request) (any, error) {
	includeData := r.query.Get("data") != "false"
	return r.history.GetRun(r.PathValue("run"), includeData)
}

func getCall(r request) (any, error) {
	callID, _ := strconv.Atoi(r.PathValue("call")) // GetCall reports an invalid id as not found.
	return r.history.GetCall(r.PathValue("run"), callID)
}

// parseSelector returns the run or session that the request path names.
func (r request) parseSelector() history.Selector {
	return history.Selector{RunID: r.PathValue("run"), Session: r.PathValue("session")}
}

func interruptRuns(r request) (any, error) {
	count, err := r.history.InterruptRuns(r.parseSelector())
	return map[string]int{"interrupted": count}, err
}

func (a *API) waitUntilIdle(r request) (any, error) {
	timeoutMillis, err := r.parseIntParam("timeout", defaultWaitMillis, 0, maxWaitMillis)
	if err != nil {
		return nil, err
	}
	ctx, cancel := a.WithShutdown(r.Context())
	defer cancel()
	ctx, cancelTimeout := context.WithTimeout(ctx, time.Duration(timeoutMillis)*time.Millisecond)
	defer cancelTimeout()
	idle, err := r.history.WaitUntilIdle(ctx, r.parseSelector())
	return map[string]bool{"idle": idle}, err
}
