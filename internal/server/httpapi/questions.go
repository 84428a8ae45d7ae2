package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

func listQuestions(r request) (any, error) {
	return newListPage(r.listAnswerableQuestions(r.query.Get("session")), 0), nil
}

func (a *API) answerQuestion(r request) (any, error) {
	var body struct {
		Decision run.Decision   `json:"decision,omitzero"`
		All      bool           `json:"all,omitzero"`
		Action   string         `json:"action,omitzero"`
		Content  jsontext.Value `json:"content,omitzero"`
	}
	if err := a.decodeBody(r, &body); err != nil {
		return nil, err
	}
	if body.Content != nil && body.Content.Kind() != '{' {
		return nil, errors.New(`"content" must be an object with the fields that the server asked for`)
	}
	question, err := r.history.GetQuestion(r.PathValue("question"))
	if err != nil {
		return nil, err
	}
	if !r.canAnswer(question) {
		return nil, statusError{errors.New("a server's question can be answered only by the caller of its run"), http.StatusForbidden}
	}
	if body.Action == "accept" {
		if err := validateForm(rawjson.Get(question.Elicitation, "requestedSchema"), body.Content); err != nil {
			return nil, fmt.Errorf("the answer does not match the server's form: %w", err)
		}
	}
	answer := run.Answer{Decision: body.Decision, AppliesToAll: body.All, Approver: run.FormatApprover(r.caller)}
	if body.Decision == "" {
		body.All = false // It is not a member of an elicitation's result.
		answer.Elicitation = encodeJSON(body)
	}
	err = r.history.AnswerQuestion(question.ID, answer)
	return map[string]bool{"answered": true}, err
}
