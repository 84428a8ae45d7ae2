package openapi

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/codemode/codemode/bindings/internal/origin"
)

const maxRedirects = 10

// newClient returns a client that sends headers, a body and the query parameters in credentials only to the origin of
// the first request. A redirect that it does not follow is the response.
func newClient(transport http.RoundTripper, credentials url.Values) *http.Client {
	checkRedirect := func(next *http.Request, via []*http.Request) error {
		first := via[0]
		isForeign := func(request *http.Request) bool { return !origin.Same(request.URL, first.URL) }
		hasLeftOrigin := isForeign(next) || slices.ContainsFunc(via, isForeign)
		isRead := next.Method == http.MethodGet || next.Method == http.MethodHead
		switch {
		case len(via) > maxRedirects:
			return http.ErrUseLastResponse
		case next.Method != via[len(via)-1].Method && next.Response.StatusCode != http.StatusSeeOther:
			// HTTP 301 and 302 turn a write into a GET, whose success would hide that nothing was written.
			return http.ErrUseLastResponse
		case hasLeftOrigin && (!isRead || next.GetBody != nil || first.URL.Scheme == "https" && next.URL.Scheme != "https"):
			return http.ErrUseLastResponse
		case hasLeftOrigin:
			next.Header = http.Header{"Accept": first.Header["Accept"], "User-Agent": first.Header["User-Agent"], "Range": first.Header["Range"]}
			next.URL.RawQuery = removeQueryValues(next.URL.RawQuery, credentials)
		default:
			next.Header.Del("Referer")
			next.URL.RawQuery = joinQueries(removeQueryValues(next.URL.RawQuery, credentials), credentials.Encode())
		}
		return nil
	}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

// removeQueryValues removes the parameters in values from query, and keeps the bytes of the others, which may be signed.
func removeQueryValues(query string, values url.Values) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		parsed, _ := url.ParseQuery(pair)
		for name := range parsed {
			return slices.Contains(values[name], parsed.Get(name))
		}
		return false
	}), "&")
}

func joinQueries(queries ...string) string {
	return strings.Join(slices.DeleteFunc(queries, func(query string) bool { return query == "" }), "&")
}

func setHeaders(request *http.Request, headers map[string]string) {
	for name, value := range headers {
		if strings.EqualFold(name, "Host") {
			request.Host = value
		} else {
			request.Header.Set(name, strings.TrimSpace(value))
		}
	}
}

func (s *Source) formatUserAgent() string {
	return strings.TrimSuffix("codemode/"+s.options.Version, "/")
}

// parseHTTPURL returns an error that does not quote text, which may hold a credential.
func parseHTTPURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || !IsURL(text) || parsed.Host == "" {
		return nil, errors.New("must be a URL that starts with http:// or https://")
	}
	return parsed, nil
}

// unwrapURLError removes the URL from an error of package http, since it may hold a credential.
func unwrapURLError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

func removeUserInfo(location *url.URL) *url.URL {
	stripped := *location
	stripped.User = nil
	return &stripped
}

// removeCredentials returns location without the parts that may hold a credential.
func removeCredentials(location *url.URL) *url.URL {
	stripped := removeUserInfo(location)
	stripped.RawQuery = ""
	return stripped
}
