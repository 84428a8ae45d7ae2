package run

import "encoding/json"

// A LookupRequest is a synchronous request of a script to the host.
type LookupRequest struct {
	Op    Op
	Input []byte // compact JSON
}

// An Op is a kind of lookup.
type Op string

// The lookups, each with its input and its answer.
const (
	OpHas           Op = "has"            // [namespace] or [namespace, tool]: false if certainly absent, else true
	OpNames         Op = "names"          // [] or [namespace]: the namespaces, or the tools in one
	OpCheck         Op = "check"          // a CheckRequest: a CheckAnswer
	OpSearch        Op = "search"         // {query?, namespace?, limit?, offset?}: {items, remaining, next}
	OpSessionGet    Op = "session.get"    // [key]: [value], or [] for none
	OpSessionSet    Op = "session.set"    // [key, value]: null
	OpSessionDelete Op = "session.delete" // [key]: whether it was there
	OpSessionKeys   Op = "session.keys"   // []: the keys, sorted
	OpSessionLast   Op = "session.last"   // []: {value, calls: [{tool, input, result | error}]}, or null
)

// A Lookup is a request that a script made, with its answer.
// Of the OpHas lookups, only those answered with false are kept, and of the OpCheck lookups only one that stopped the script.
type Lookup struct {
	LookupRequest
	Answer json.RawMessage
	Error  string
}
