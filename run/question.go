package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/codemode/codemode/internal/truncate"
)

// ErrNobodyToAsk is what Request.Ask returns when no person can be reached.
var ErrNobodyToAsk = errors.New("nobody can be asked")

const (
	// MaxPromptLength is about the most bytes that FormatPrompt spends on inputs.
	MaxPromptLength = 14_000
	// MinInputLength is the fewest bytes that FormatPrompt gives to one input.
	MinInputLength = 1000
)

// A Question is a prompt to a person: the approval of calls, or a server's own question during a call.
type Question struct {
	Run     string
	Caller  string
	Session string
	Server  string
	Tool    string
	Input   json.RawMessage // the call's exact input

	// Inputs holds the inputs of all calls of the tool that wait for this approval, starting with Input.
	// An answer decides only the first, unless it sets AppliesToAll.
	Inputs []json.RawMessage
	// Reason says why the approval is needed, as a clause such as "its server declares it destructive".
	Reason string

	// Elicitation holds the parameters of the server's elicitation/create. It is nil for an approval.
	Elicitation json.RawMessage
}

// FormatPrompt returns the text of an approval prompt. It lists every field of all Inputs, with long values shortened.
func (q *Question) FormatPrompt() string {
	inputs := q.Inputs
	if len(inputs) == 0 {
		inputs = []json.RawMessage{q.Input}
	}
	var prompt strings.Builder
	name := truncate.EscapeInvisible(truncate.Text(q.Server+"."+q.Tool, 200))
	if len(inputs) == 1 {
		fmt.Fprintf(&prompt, "Allow the script to call %s with this input?\n", name)
	} else {
		fmt.Fprintf(&prompt, "Allow the script to call %s %d times, with these inputs?\n", name, len(inputs))
	}
	for _, input := range inputs {
		prompt.WriteString("\n" + truncate.Fields(input, max(MaxPromptLength/len(inputs), MinInputLength)))
	}
	if q.Reason != "" {
		fmt.Fprintf(&prompt, "\n\nThis tool needs approval because %s.", q.Reason)
	}
	return prompt.String()
}

// An Answer is the response to a Question.
type Answer struct {
	Decision Decision // for an approval
	// AppliesToAll says that the person was shown all of Question.Inputs, so that Once or Reject decides them all.
	AppliesToAll bool
	// Approver says who decided, for the audit log.
	Approver string

	Elicitation json.RawMessage // for a server's question: the result of elicitation/create
}

// FormatApprover returns the Answer.Approver for a caller, which is "" where there is one user.
func FormatApprover(caller string) string {
	if caller == "" {
		return "user"
	}
	return "caller:" + caller
}

// A Decision is the answer to an approval request.
type Decision string

// The decisions. Anything else counts as Reject.
const (
	Once   Decision = "once"
	ForRun Decision = "run"    // for this tool, until the run ends
	Always Decision = "always" // for this tool, in this session
	Reject Decision = "reject"
)
