package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/oauth"
	"github.com/codemode/codemode/bindings/internal/process"
	"github.com/codemode/codemode/bindings/internal/transport"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// Size limits for server text in an error. Redact before truncating: a partial secret would not be recognized.
const (
	maxQuotedMessage = 4000
	maxQuotedDetail  = 600
)

var (
	// ErrCommandNotFound is wrapped by the error of a server whose program does not exist.
	ErrCommandNotFound = process.ErrNotFound

	errCancelled = errors.New("the call was cancelled")
	errClosed    = errors.New("codemode is closing")
)

// serverError is an error with the server's name. reason and stderr are redacted.
type serverError struct {
	server string
	reason string
	stderr string
	cause  error

	isOwnStderr bool // stderr is from an instance that only the receiving session has used
}

func (e *serverError) Error() string {
	text := fmt.Sprintf("server %q: %s", e.server, e.reason)
	if e.stderr != "" {
		text += "\nIts standard error ends:\n" + truncateToLastLines(e.stderr, maxQuotedDetail)
	}
	return text
}

func (e *serverError) Unwrap() error { return e.cause }

// GetHTTPFailure gives the dispatcher the HTTP response behind a failed Pool.Await.
func (e *serverError) GetHTTPFailure() *bindings.HTTPFailure { return findHTTPFailure(e.cause) }

// wrapError converts cause to a serverError, unless it is one.
func (s *server) wrapError(cause error) *serverError {
	if named, ok := cause.(*serverError); ok { //nolint:errorlint // a wrapper adds text that must be kept
		return named
	}
	return &serverError{server: s.Name, reason: s.pool.redactor.Text(cause.Error()), cause: cause}
}

// newCallerError is wrapError for an error that leaves the pool. It omits a standard error that only the operator may read.
func (s *server) newCallerError(cause error) *serverError {
	failure := s.wrapError(cause)
	hasSeveralCallers := s.pool.options.HasSeveralCallers
	if failure.stderr == "" || failure.isOwnStderr || hasSeveralCallers == nil || !hasSeveralCallers() {
		return failure
	}
	return &serverError{server: s.Name, reason: failure.reason + " (its standard error is in the operator's log)", cause: failure.cause}
}

// parseRPCError converts a JSON-RPC error object, which may be malformed, to a redacted error.
func (s *server) parseRPCError(object []byte) error {
	object = s.pool.redactor.JSON(bytes.Clone(object))
	code, _ := strconv.ParseInt(string(rawjson.Get(object, "code")), 10, 64)
	cause := &jsonrpc.Error{Code: code, Message: truncate.Prefix(rawjson.Text(rawjson.Get(object, "message")), maxQuotedMessage), Data: rawjson.Get(object, "data")}
	if questions := describeRequiredElicitations(cause); questions != "" {
		return fmt.Errorf("%w (error %d). The user must answer %s before the call is repeated", cause, code, questions)
	}
	if cause.Message == "" {
		cause.Message = truncate.Prefix(string(object), maxQuotedDetail)
	} else if len(cause.Data) > len("null") {
		return fmt.Errorf("%w (error %d, %s)", cause, code, truncate.Prefix(string(cause.Data), maxQuotedDetail))
	}
	return fmt.Errorf("%w (error %d)", cause, code)
}

// isRejection reports whether err is the server's own answer to a request. After an error that may come from a proxy, the
// server may still have acted.
func isRejection(err error) bool {
	if err == nil {
		return false
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		return !status.IsAmbiguous()
	}
	if cause, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return !isLostResponse(cause)
	}
	return errors.Is(err, oauth.ErrLoginNeeded)
}

// isLostResponse recognizes the error of a proxy or a server that gave up waiting for the work, which may continue.
func isLostResponse(cause *jsonrpc.Error) bool {
	if cause.Code == jsonrpc.CodeInvalidParams { // Its message may name a parameter such as timeout.
		return false
	}
	message := strings.ToLower(cause.Message)
	return slices.ContainsFunc([]string{"timed out", "timeout", "deadline exceeded", "connection closed"}, func(phrase string) bool {
		return strings.Contains(message, phrase)
	})
}

func hasCode(err error, code int64) bool {
	cause, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && cause.Code == code
}

func hasStatus(err error, codes ...int) bool {
	status, ok := errors.AsType[*transport.StatusError](err)
	return ok && slices.Contains(codes, status.Code)
}

func isAuthError(err error) bool {
	return errors.Is(err, oauth.ErrLoginNeeded) || hasStatus(err, http.StatusUnauthorized)
}

// describeTransportError adds the response body or a remedy to a transport error.
func (s *server) describeTransportError(err error) error {
	if errors.Is(err, transport.ErrTooLarge) {
		return s.pool.limits.ResultError()
	}
	status, ok := errors.AsType[*transport.StatusError](err)
	if !ok {
		return err
	}
	if status.Code == http.StatusUnauthorized {
		err = fmt.Errorf("%w; check the credentials in its \"headers\"", err)
	}
	if object := rawjson.Get(status.Body, "error"); rawjson.Get(object, "code") != nil {
		return fmt.Errorf("%w: %w", err, s.parseRPCError(object))
	}
	if text := strings.Join(strings.Fields(s.pool.redactor.Text(string(status.Body))), " "); text != "" && text[0] != '<' {
		return fmt.Errorf("%w: %s", err, truncate.Prefix(text, maxQuotedDetail))
	}
	return err
}

// truncateToLastLines returns at most the last size bytes of text, starting at a line boundary if there is one.
func truncateToLastLines(text string, size int) string {
	if len(text) <= size {
		return text
	}
	text = text[len(text)-size:]
	if _, whole, ok := strings.Cut(text, "\n"); ok {
		return whole
	}
	return "…" + strings.ToValidUTF8(text, "")
}
