package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/store/history"
	"github.com/codemode/codemode/internal/store/usage"
)

const defaultUsageDays = 7

// ownRoutes act with the caller's own tools and credentials, so even an operator cannot name another caller in them.
var ownRoutes = []string{"POST /api/runs", "GET /api/search", "GET /api/description", "GET /api/servers"}

// A historyLister is one caller's history, or all of them.
type historyLister interface {
	ListRuns(history.Filter, history.Page) ([]history.Summary, int64)
	ListQuestions(session string) []history.Question
	LastSeq() int64
}

// newRequest selects the histories that r may read. This is the only place where a request reaches another caller's.
func (a *API) newRequest(w http.ResponseWriter, r *http.Request, caller string) (request, error) {
	result := request{Request: r, writer: w, query: r.URL.Query(), caller: caller, history: a.History.ForCaller(caller)}
	result.lister = result.history
	result.isOperator = a.hasOperatorRole(result)
	named := result.query.Get("caller")
	switch {
	case result.query.Has("caller") && named == caller:
	case result.query.Has("caller") && !result.isOperator:
		return result, statusError{fmt.Errorf("only a caller with the role %q can name another caller", policy.OperatorRole), http.StatusForbidden}
	case result.query.Has("caller") && slices.Contains(ownRoutes, r.Pattern):
		return result, errors.New(r.Pattern + " cannot act as another caller")
	case result.query.Has("caller"):
		result.history = a.History.ForCaller(strings.Clone(named))
		result.lister = result.history
	case result.isOperator:
		all := a.History.ListCallers()
		result.lister = all
		if owner := all.FindOwner(r.PathValue("run"), r.PathValue("question")); owner != nil {
			result.history = owner
		}
	}
	return result, nil
}

func (a *API) hasOperatorRole(r request) bool {
	return a.Host.ResolveIdentity(r.Context(), r.caller).HasRole(policy.OperatorRole)
}

// hasLostAccess reports whether r reads another caller's history, and a reload has since removed its role.
func (a *API) hasLostAccess(r request) bool {
	return r.history != a.History.ForCaller(r.caller) && !a.hasOperatorRole(r)
}

// canAnswer is false for a server's question to another caller, which may ask for that caller's own data or login.
func (r request) canAnswer(question history.Question) bool {
	return question.IsPermission() || question.Caller == r.caller
}

func (r request) listAnswerableQuestions(session string) []history.Question {
	return slices.DeleteFunc(r.lister.ListQuestions(session), func(question history.Question) bool { return !r.canAnswer(question) })
}

func (a *API) listUsage(r request) (any, error) {
	dayCount, err := r.parseIntParam("days", defaultUsageDays, 1, usage.MaxDays)
	if err != nil {
		return nil, err
	}
	since := time.Now().Add(-time.Duration(dayCount) * 24 * time.Hour)
	isIncluded := func(caller string) bool {
		if r.query.Has("caller") {
			return caller == r.query.Get("caller")
		}
		return r.isOperator || caller == r.caller
	}
	return newListPage(a.Usage.ListBuckets(since, isIncluded), 0), nil
}
