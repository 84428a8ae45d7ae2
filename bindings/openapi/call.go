package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/bindings/openapi/internal/request"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/typescript"
	"github.com/codemode/codemode/run"
)

// A call is the state of one invocation.
type call struct {
	source      *Source
	invocation  *bindings.Invocation
	plan        *spec.Plan
	baseURL     *url.URL
	parts       *request.Request
	credentials []credential
	ticket      ratelimit.Ticket
	mayBeSent   atomic.Bool // the last attempt got a connection

	grant         *oauth.Credentials // of the OAuth token in the last attempt, or nil
	tokenID       string             // identifies that token
	rejectedToken string             // identifies a token that got HTTP 401
}

func (s *Source) invoke(invocation *bindings.Invocation) bindings.Result {
	c := &call{source: s, invocation: invocation}
	c.ticket = ratelimit.Ticket{Run: invocation.Run, Clock: invocation.Clock, ReadOnly: invocation.ReadOnly}
	if err := c.prepareRequest(); err != nil {
		return c.convertError(err)
	}
	ctx, cancel := context.WithCancel(invocation.Context)
	defer cancel()
	stop := context.AfterFunc(s.ctx, cancel)
	defer stop()
	release := s.slots.acquire(ctx, invocation.Run)
	defer release()
	if timeout := s.config.ExecutionTimeout; timeout > 0 {
		var cancelTimeout context.CancelFunc
		ctx, cancelTimeout = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no response within %v (timeout.execution)", timeout))
		defer cancelTimeout()
	}
	response, err := s.pacer.Do(ctx, &c.ticket, func() (*http.Response, error) { return c.sendAuthorized(ctx) })
	if err != nil {
		return c.convertError(err)
	}
	defer response.Body.Close()
	return c.convertResponse(response)
}

func (c *call) prepareRequest() (err error) {
	tools := c.source.getTools()
	if tools == nil || tools.operations[c.invocation.Tool].baseURL == nil {
		return errors.New("the document no longer has this operation")
	}
	operation := tools.operations[c.invocation.Tool]
	c.baseURL = operation.baseURL
	c.plan, err = operation.decodePlan()
	if err != nil {
		return err
	}
	c.parts, err = request.Build(c.plan, c.invocation.Input)
	if err != nil {
		return err
	}
	c.credentials = tools.credentials.selectCredentials(c.plan)
	return errors.Join(tools.credentials.checkReservedNames(c.plan, spec.InQuery, c.parts.Query),
		tools.credentials.checkReservedNames(c.plan, spec.InCookie, c.parts.Cookies))
}

// sendAuthorized sends the request, and once more with a new token if the API rejects an OAuth token.
func (c *call) sendAuthorized(ctx context.Context) (*http.Response, error) {
	response, err := c.sendRequest(ctx)
	if err != nil || response.StatusCode != http.StatusUnauthorized || c.grant == nil || c.rejectedToken != "" {
		return response, err
	}
	response.Body.Close()
	c.rejectedToken = c.tokenID
	return c.sendRequest(ctx)
}

func (c *call) sendRequest(ctx context.Context) (*http.Response, error) {
	c.mayBeSent.Store(false)
	target := *c.baseURL
	target.Fragment = ""
	target.RawPath = strings.TrimRight(c.baseURL.EscapedPath(), "/") + c.parts.Path
	target.Path, _ = url.PathUnescape(target.RawPath) // Both parts are validly encoded.
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.mayBeSent.Store(true) }})
	outgoing, err := http.NewRequestWithContext(traced, c.plan.Method, target.String(), nil)
	if len(c.parts.Body) > 0 {
		outgoing, err = http.NewRequestWithContext(traced, c.plan.Method, target.String(), bytes.NewReader(c.parts.Body))
	}
	if err != nil {
		return nil, unwrapURLError(err)
	}
	outgoing.Header = c.parts.Header.Clone()
	if parent := c.invocation.Trace; parent.Parent != "" {
		outgoing.Header.Set(run.TraceParentKey, parent.Parent)
		if parent.State != "" {
			outgoing.Header.Set(run.TraceStateKey, parent.State)
		}
	}
	if outgoing.Header.Get("User-Agent") == "" {
		outgoing.Header.Set("User-Agent", c.source.formatUserAgent())
	}
	secretQuery, err := c.addCredentials(ctx, outgoing)
	if err != nil {
		return nil, err
	}
	constantQuery := strings.NewReplacer(" ", "%20", "{", "%7B", "}", "%7D").Replace(c.plan.Query)
	outgoing.URL.RawQuery = joinQueries(secretQuery.Encode(), constantQuery, request.JoinPairs(c.parts.Query, "&"))
	response, err := newClient(c.source.transport, secretQuery).Do(outgoing)
	return response, unwrapURLError(err)
}

// addCredentials sets the configured headers and all cookies, and returns the configured query parameters.
func (c *call) addCredentials(ctx context.Context, outgoing *http.Request) (query url.Values, err error) {
	query = c.baseURL.Query()
	cookies := slices.Clone(c.parts.Cookies)
	for _, credential := range c.credentials {
		switch {
		case credential.grant != nil:
			c.grant = credential.grant
			c.tokenID, err = c.grant.Renew(ctx, c.rejectedToken)
			if err != nil {
				return nil, err
			}
			c.grant.SetHeaders(outgoing.Header, c.tokenID)
		case credential.in == spec.InQuery:
			query.Set(credential.name, credential.value)
		case credential.in == spec.InCookie:
			cookies = append(cookies, request.Pair{Name: credential.name, Value: credential.value})
		default:
			outgoing.Header.Set(credential.name, credential.value)
		}
	}
	setHeaders(outgoing, c.source.config.Headers)
	if contentType := c.parts.Header.Get("Content-Type"); contentType != "" { // A multipart body needs its boundary.
		outgoing.Header.Set("Content-Type", contentType)
	}
	if len(cookies) > 0 {
		outgoing.Header.Set("Cookie", strings.TrimPrefix(outgoing.Header.Get("Cookie")+"; "+request.JoinPairs(cookies, "; "), "; "))
	}
	return query, nil
}

// convertError returns the result of a call that got no complete response.
func (c *call) convertError(err error) bindings.Result {
	if limited, ok := errors.AsType[*ratelimit.Error](err); ok {
		c.mayBeSent.Store(false)
		result := c.convertError(errors.New(strings.TrimPrefix(limited.Error(), "the call was not sent: ")))
		result.HTTP = &bindings.HTTPFailure{Status: limited.Status, RetryAfter: limited.RetryAfter}
		return result
	}
	if !c.mayBeSent.Load() {
		return bindings.Result{Err: fmt.Errorf("%s %w: %w", c.formatToolPath(), bindings.ErrNotSent, err)}
	}
	return bindings.Result{Err: fmt.Errorf("%s failed: %w", c.formatToolPath(), err)}
}

func (c *call) formatToolPath() string {
	namespace, tool := catalog.EscapeReservedNames(c.invocation.Server, c.invocation.Tool)
	return "tools" + typescript.FormatMember(namespace) + typescript.FormatMember(tool)
}
