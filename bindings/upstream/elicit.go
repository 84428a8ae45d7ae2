package upstream

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
)

const (
	methodElicit    = "elicitation/create"
	cancelledResult = `{"action":"cancel"}`

	maxQuotedURL = 8 << 10 // a truncated URL is useless, so this is about what HTTP servers accept
)

// forwardElicitation passes params to the session of calls, and returns the result for the server.
func (s *server) forwardElicitation(ctx context.Context, params []byte, calls ...*callState) []byte {
	params = s.pool.redactor.JSON(params)
	answer, err := s.awaitClient(ctx, calls[0].Elicit, params, calls)
	if err == nil {
		return applyFormDefaults(answer, params)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	calls[0].addNotice(fmt.Sprintf("Server %q asked %s and got no answer: %v.", s.Name, describeElicitation(params), err))
	return []byte(cancelledResult)
}

// describeElicitation returns the quoted message of params, and its URL if it has one.
func describeElicitation(params []byte) string {
	text := fmt.Sprintf("%q", truncate.Prefix(rawjson.Text(rawjson.Get(params, "message")), maxQuotedDetail))
	if pageURL := rawjson.Text(rawjson.Get(params, "url")); pageURL != "" {
		text += fmt.Sprintf(" at %q", truncate.Prefix(pageURL, maxQuotedURL))
	}
	return text
}

// applyFormDefaults adds the schema's default for each field that an accepted form omits.
func applyFormDefaults(answer, params []byte) []byte {
	fields := rawjson.Get(rawjson.Get(params, "requestedSchema"), "properties")
	var result map[string]jsontext.Value
	content := map[string]jsontext.Value{}
	options := json.JoinOptions(json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	err := json.Unmarshal(answer, &result, options)
	if fields == nil || err != nil || string(result["action"]) != `"accept"` {
		return answer
	}
	for name, field := range rawjson.Members(fields) {
		if value := rawjson.Get(field, "default"); value != nil {
			content[string(name)] = value
		}
	}
	for name, value := range rawjson.Members(result["content"]) {
		content[string(name)] = value
	}
	result["content"], err = json.Marshal(content, options)
	if err != nil {
		return answer
	}
	filled, _ := json.Marshal(result, options) // All members are valid JSON.
	return filled
}
