package journal

import "github.com/codemode/codemode/run"

// A record is one change to a journal. Exactly one field is set. The JSON names are a stored format.
type record struct {
	Attempt  *attemptRecord  `json:"attempt,omitzero"`
	Scope    *scopeRecord    `json:"scope,omitzero"`
	Timeline *timelineRecord `json:"timeline,omitzero"`
	Call     *callRecord     `json:"call,omitzero"`
	State    *stateRecord    `json:"state,omitzero"`
	Lookup   *lookupRecord   `json:"lookup,omitzero"`

	// FailedScope is the index of a saved script's scope that ended with an error of its own.
	FailedScope int `json:"failedScope,omitzero"`
	// Incomplete is the reason why later changes are missing.
	Incomplete string `json:"incomplete,omitzero"`
}

// An attemptRecord starts a run: the first one, or one that resumes the journal.
type attemptRecord struct {
	RunID string `json:"run"`
	Code  string `json:"code"`
	Input []byte `json:"input,omitzero"`
}

// A scopeRecord adds a script with its own seed and timeline. Scope 0 is the run, and the others are saved scripts.
type scopeRecord struct {
	Parent int      `json:"parent,omitzero"`
	Name   string   `json:"name,omitzero"`
	Input  []byte   `json:"input,omitzero"`
	Seed   run.Seed `json:"seed"`
}

// A timelineRecord continues the timeline stream of a scope in the current attempt.
type timelineRecord struct {
	Scope  int    `json:"scope,omitzero"`
	Stream []byte `json:"stream"`
}

// A callRecord adds an entry in the state stateNotSent. Entries are numbered from 1.
type callRecord struct {
	Scope        int    `json:"scope,omitzero"`
	Server       string `json:"server"`
	Tool         string `json:"tool"`
	Path         string `json:"path"` // as a script spells it
	Input        []byte `json:"input"`
	IsWrite      bool   `json:"write,omitzero"`
	IsIdempotent bool   `json:"idempotent,omitzero"`
}

// A callState is what is known of the effect of a call.
type callState string

const (
	stateNotSent   callState = "notSent"
	stateUnknown   callState = "unknown" // a write that may have been sent, and has no answer
	stateSucceeded callState = "succeeded"
	stateFailed    callState = "failed"
)

// A stateRecord changes the state of an entry. With stateSucceeded it has the fields of a bindings.Result.
type stateRecord struct {
	Entry int         `json:"entry"`
	State callState   `json:"state"`
	Raw   []byte      `json:"raw,omitzero"`
	Value []byte      `json:"value,omitzero"`
	Media []run.Block `json:"media,omitzero"`
}

// A lookupRecord holds the first answer to a read of the session.
type lookupRecord struct {
	Key    string `json:"key"`
	Answer []byte `json:"answer"`
}

// recordOverhead is the size in bytes that each record counts for, beside its data.
const recordOverhead = 128

func (r *record) estimateSize() int {
	size := recordOverhead
	switch {
	case r.Attempt != nil:
		size += len(r.Attempt.Code) + len(r.Attempt.Input)
	case r.Scope != nil:
		size += len(r.Scope.Input)
	case r.Timeline != nil:
		size += len(r.Timeline.Stream)
	case r.Call != nil:
		size += len(r.Call.Input)
	case r.Lookup != nil:
		size += len(r.Lookup.Key) + len(r.Lookup.Answer)
	case r.State != nil:
		size += len(r.State.Raw) + len(r.State.Value)
		for _, block := range r.State.Media {
			size += len(block.Data)
		}
	}
	return size
}
