package bindings

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/codemode/codemode/bindings/internal/ratelimit"
	"github.com/codemode/codemode/internal/rawjson"
)

// An HTTPFailure is the HTTP response behind Result.Err. The script's ToolError gets its fields as the properties
// status, retryAfter (in seconds) and body.
type HTTPFailure struct {
	Status     int
	RetryAfter time.Duration   // omitted if zero
	Body       json.RawMessage // the parsed body, or a JSON string with its text; omitted if empty
}

// findHTTPFailure returns the response behind an error of Source.Await, if that has a GetHTTPFailure method, or nil.
func findHTTPFailure(err error) *HTTPFailure {
	var cause interface{ GetHTTPFailure() *HTTPFailure }
	if !errors.As(err, &cause) {
		return nil
	}
	return cause.GetHTTPFailure()
}

// formatErrorProperties returns the value of run.Reply.ErrorProperties, with the secrets in Body masked.
func (d *Dispatcher) formatErrorProperties(failure *HTTPFailure) []byte {
	properties := fmt.Appendf(nil, `{"status":%d`, failure.Status)
	if failure.RetryAfter > 0 {
		properties = fmt.Appendf(properties, `,"retryAfter":%d`, ratelimit.RoundUpToSeconds(failure.RetryAfter))
	}
	if len(failure.Body) > 0 && len(failure.Body) <= int(d.settings.Limits.Result) {
		body := d.redactResult(Result{Value: rawjson.QuoteIfInvalid(failure.Body)}).Value
		properties = fmt.Appendf(properties, `,"body":%s`, body)
	}
	return append(properties, '}')
}
