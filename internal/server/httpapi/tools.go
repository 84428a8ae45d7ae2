package httpapi

import (
	"errors"
	"math"
	"net/http"

	"github.com/codemode/codemode/search"
)

func (a *API) listServers(r request) (any, error) {
	servers := a.Host.Status()
	if r.isOperator {
		for i := range servers {
			servers[i].Stderr = servers[i].OperatorStderr
		}
	}
	return newListPage(servers, 0), nil
}

func (a *API) searchTools(r request) (any, error) {
	limit, limitErr := r.parseIntParam("limit", 0, 1, 100)
	offset, offsetErr := r.parseIntParam("offset", 0, 0, math.MaxInt32)
	if err := errors.Join(limitErr, offsetErr); err != nil {
		return nil, err
	}
	query := search.Query{Query: r.query.Get("query"), Namespace: r.query.Get("namespace"), Limit: int(limit), Offset: int(offset)}
	return a.Host.Search(r.Context(), r.caller, r.query.Get("session"), query)
}

func (a *API) getDescription(r request) (any, error) {
	description, err := a.Host.Preview(r.Context(), r.caller, r.query.Get("session"))
	if err != nil {
		return nil, statusError{err, http.StatusServiceUnavailable}
	}
	return map[string]string{"description": description}, nil
}
