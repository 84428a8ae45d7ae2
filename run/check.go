package run

import "encoding/json"

// A CheckRequest is the input of OpCheck: the tool calls that are visible in a script's text.
type CheckRequest struct {
	// Next is the call that the script is about to make. The answer then has problems only if the script must stop.
	// If Next is nil, the answer has every problem.
	Next *ToolName `json:"next,omitzero"`

	Sites   []CallSite `json:"sites"`             // the calls whose failure would end the script
	Certain []int      `json:"certain,omitempty"` // the indexes in Sites of the calls that the script cannot skip
	Called  []ToolName `json:"called,omitempty"`  // every tool that the script names, also in guarded calls
}

// A ToolName is a namespace and a tool, in the script's spelling.
type ToolName struct {
	Namespace string `json:"namespace"`
	Tool      string `json:"tool"`
}

// A CallSite is a tool call in a script's text.
type CallSite struct {
	ToolName
	Input json.RawMessage `json:"input"` // compact JSON, with a placeholder for each part that is not a literal
}

// A CheckAnswer is the answer to OpCheck.
type CheckAnswer struct {
	Problems []Problem `json:"problems,omitempty"`
	IsFinal  bool      `json:"final,omitzero"` // no later call of the run needs a check
}

// A Problem is the reason why a call in a script's text would fail.
type Problem struct {
	Site      int    `json:"site"` // the index in CheckRequest.Sites
	Message   string `json:"message"`
	Signature string `json:"signature,omitzero"` // empty if the tool is unknown

	// The interpreter sets the rest.
	Line, Column int    `json:"-"`
	Source       string `json:"-"` // that line
	IsAvoidable  bool   `json:"-"` // the call is under a condition, which may never hold
}
