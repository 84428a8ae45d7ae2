package history

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

// The values of Question.Kind.
const (
	kindPermission  = "permission"
	kindElicitation = "elicitation"
)

// A Question is a permission request or an elicitation that needs a user's answer.
// In an Event it has no Input, Inputs or Elicitation, which can be large.
type Question struct {
	ID          string            `json:"id"`
	Kind        string            `json:"kind"`
	RunID       string            `json:"runId"`
	Caller      string            `json:"caller,omitzero"`
	Session     string            `json:"session"`
	Server      string            `json:"server"`
	Tool        string            `json:"tool"`
	Asked       time.Time         `json:"asked"`
	Input       json.RawMessage   `json:"input,omitzero"`
	Inputs      []json.RawMessage `json:"inputs,omitzero"` // of all calls that wait for this permission, starting with Input
	Reason      string            `json:"reason,omitzero"`
	Elicitation json.RawMessage   `json:"elicitation,omitzero"`
	Closed      time.Time         `json:"closed,omitzero"`
	Outcome     string            `json:"outcome,omitzero"` // the decision, the elicitation action, or "withdrawn"
}

type pendingQuestion struct {
	Question
	answer chan run.Answer // has a buffer of 1
}

// MarkWaiting gives a run, and the runs that called it, the status "waiting" until unmark is called.
// It applies to any prompt, including one that an MCP client shows.
func (s *Store) MarkWaiting(caller, runID string) (unmark func()) {
	h := s.ForCaller(caller)
	var entries []*entry
	h.mu.Lock()
	for e := h.entries[runID]; e != nil; e = h.entries[e.record.Parent] {
		entries = append(entries, e)
	}
	h.mu.Unlock()
	h.addOpenPrompts(entries, 1)
	return func() { h.addOpenPrompts(entries, -1) }
}

func (h *CallerHistory) addOpenPrompts(entries []*entry, delta int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range entries {
		e.openPromptCount += delta
	}
	h.lastSeq++ // There is no event, but a client that polls LastSeq must notice the change.
}

// Ask adds question to its caller's pending questions, and waits until it is answered or ctx is done.
func (s *Store) Ask(ctx context.Context, question run.Question) (run.Answer, error) {
	pending := &pendingQuestion{answer: make(chan run.Answer, 1), Question: Question{
		ID:          "ask_" + rand.Text(),
		Kind:        kindPermission,
		RunID:       question.Run,
		Caller:      question.Caller,
		Session:     question.Session,
		Server:      question.Server,
		Tool:        question.Tool,
		Asked:       time.Now(),
		Input:       rawjson.QuoteIfInvalid(question.Input),
		Reason:      question.Reason,
		Elicitation: rawjson.QuoteIfInvalid(question.Elicitation),
	}}
	for _, input := range question.Inputs {
		pending.Inputs = append(pending.Inputs, rawjson.QuoteIfInvalid(input))
	}
	if question.Elicitation != nil {
		pending.Kind = kindElicitation
	}
	h := s.ForCaller(question.Caller)
	h.mu.Lock()
	h.questions = append(h.questions, pending)
	h.appendEvent(event{kind: questionAsked, question: pending.copyWithoutPayload()})
	h.mu.Unlock()
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !pending.Closed.IsZero() {
		return <-pending.answer, nil // AnswerQuestion has already reported success, so its answer must take effect.
	}
	h.closeQuestion(pending, "withdrawn")
	return run.Answer{}, context.Cause(ctx)
}

func (q *pendingQuestion) copyWithoutPayload() *Question {
	copied := q.Question
	copied.Input = nil
	copied.Inputs = nil
	copied.Elicitation = nil
	return &copied
}

func (h *CallerHistory) closeQuestion(question *pendingQuestion, outcome string) {
	question.Closed = time.Now()
	question.Outcome = outcome
	h.questions = slices.DeleteFunc(h.questions, func(other *pendingQuestion) bool { return other == question })
	h.appendEvent(event{kind: questionClosed, question: question.copyWithoutPayload()})
}

// ListQuestions returns the pending questions of session, or of all sessions if session is empty, oldest first.
func (h *CallerHistory) ListQuestions(session string) (questions []Question) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, pending := range h.questions {
		if session == "" || pending.Session == session {
			questions = append(questions, pending.Question)
		}
	}
	return questions
}

// GetQuestion returns the pending question id.
func (h *CallerHistory) GetQuestion(id string) (Question, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	pending, err := h.findQuestion(id)
	if err != nil {
		return Question{}, err
	}
	return pending.Question, nil
}

// findQuestion requires h.mu.
func (h *CallerHistory) findQuestion(id string) (*pendingQuestion, error) {
	index := slices.IndexFunc(h.questions, func(q *pendingQuestion) bool { return q.ID == id })
	if index < 0 {
		return nil, NotFoundError(fmt.Sprintf("this caller has no question %.100q open; it may have been answered, or have expired", id))
	}
	return h.questions[index], nil
}

// AnswerQuestion delivers answer to question id. An invalid answer is an error, and the question stays pending.
// The decision run.Always also answers the session's other pending permission requests for the same tool.
func (h *CallerHistory) AnswerQuestion(id string, answer run.Answer) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	question, err := h.findQuestion(id)
	if err != nil {
		return err
	}
	outcome, err := question.validateAnswer(answer)
	if err != nil {
		return err
	}
	for _, other := range slices.Clone(h.questions) {
		if other == question || outcome == string(run.Always) && other.isPermissionForSameTool(question) {
			h.closeQuestion(other, outcome)
			other.answer <- answer
		}
	}
	return nil
}

// validateAnswer returns the Outcome that answer gives q, or an error if answer is not valid for q.Kind.
func (q *pendingQuestion) validateAnswer(answer run.Answer) (outcome string, err error) {
	if q.Kind == kindElicitation {
		action := rawjson.Text(rawjson.Get(answer.Elicitation, "action"))
		if action != "accept" && action != "decline" && action != "cancel" {
			return "", errors.New(`the question is an elicitation: "action" must be "accept" (with "content"), "decline" or "cancel"`)
		}
		return action, nil
	}
	if !slices.Contains([]run.Decision{run.Once, run.ForRun, run.Always, run.Reject}, answer.Decision) {
		return "", errors.New(`the question is a permission request: "decision" must be "once", "run", "always" or "reject"`)
	}
	return string(answer.Decision), nil
}

func (q *pendingQuestion) isPermissionForSameTool(other *pendingQuestion) bool {
	return q.Kind == kindPermission && q.Session == other.Session && q.Server == other.Server && q.Tool == other.Tool
}
