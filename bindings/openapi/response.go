package openapi

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/openapi/internal/spec"
	"github.com/codemode/codemode/internal/fileutil/textfile"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

// maxErrorBodyLength bounds the part of a body in the message of an error, whose property "body" has all of it.
const maxErrorBodyLength = 1000

func (c *call) convertResponse(response *http.Response) bindings.Result {
	status := response.StatusCode
	limits := c.source.options.Limits
	data, err := readBody(response, int(limits.Result), limits.ResultError())
	if err != nil {
		result := c.convertError(fmt.Errorf("the body of the HTTP %d response cannot be read: %w", status, err))
		result.Rejected = isRejection(status)
		return result
	}
	body := c.convertBody(response.Header.Get("Content-Type"), data)
	if c.invocation.Raw {
		return bindings.Result{Value: fmt.Appendf(nil, `{"status":%d,"headers":%s,"body":%s}`, status, formatHeaders(response.Header), body), IsRaw: true}
	}
	if status/100 == 2 {
		return bindings.Result{Value: body}
	}

	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	if location, err := response.Location(); err == nil {
		message += ", a redirect to " + truncate.Text(removeCredentials(location).String(), maxErrorBodyLength) + " that was not followed"
	}
	text := string(rawjson.AppendCompact(nil, body))
	if body[0] == '"' {
		text = strings.TrimSpace(rawjson.Text(body))
	}
	if len(data) > 0 {
		// Truncation could split a secret, which the dispatcher would then miss.
		message += ": " + truncate.Text(c.source.options.Redactor.Text(text), maxErrorBodyLength)
	}
	result := c.convertError(errors.New(message))
	result.HTTP = &bindings.HTTPFailure{Status: status, RetryAfter: c.ticket.RetryAfter, Body: body}
	result.Rejected = isRejection(status)
	return result
}

// isRejection reports whether status says that the request had no effect.
func isRejection(status int) bool {
	return status/100 == 4 || status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// convertBody returns the JSON for the script: null, the parsed body, its text, or {contentType, base64}.
func (c *call) convertBody(contentType string, data []byte) []byte {
	if len(data) == 0 {
		return []byte("null")
	}
	_, parameters, _ := mime.ParseMediaType(contentType)
	charset := strings.ToLower(parameters["charset"])
	encoding := spec.DetectEncoding(contentType)
	isDeclaredText := encoding != spec.Binary && encoding != spec.Multipart || charset != "" && charset != "binary" || contentType == ""

	text, err := textfile.Decode(data)
	if charset == "iso-8859-1" || charset == "latin1" || charset == "windows-1252" {
		text, err = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	// Some servers label JSON as text.
	expectedType, _, _ := strings.Cut(c.parts.Header.Get("Accept"), ",")
	expectsJSON := (expectedType == "" || spec.DetectEncoding(expectedType) == spec.JSON) && rawjson.StartsContainer(text)
	switch {
	case err == nil && (encoding == spec.JSON || expectsJSON && isDeclaredText && encoding != spec.JSONLines) && rawjson.Valid(text):
		return bytes.TrimSpace(text)
	case err == nil && isDeclaredText:
		return rawjson.AppendQuoted(nil, text)
	}
	// Base64 would hide a secret from the dispatcher.
	masked := c.source.options.Redactor.Text(string(data))
	if masked != string(data) {
		return rawjson.AppendQuoted(nil, data)
	}
	return fmt.Appendf(nil, `{"contentType":%s,"base64":"%s"}`, rawjson.AppendQuoted(nil, contentType), base64.StdEncoding.EncodeToString(data))
}

// formatHeaders returns a JSON object with names in lower case. It omits Set-Cookie, which may hold a credential.
func formatHeaders(header http.Header) []byte {
	var members [][]byte
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name != "Set-Cookie" {
			member := append(rawjson.AppendQuoted(nil, strings.ToLower(name)), ':')
			members = append(members, rawjson.AppendQuoted(member, strings.Join(header[name], ", ")))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}
