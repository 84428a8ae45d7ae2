package replay

import "github.com/codemode/codemode/internal/rawjson"

// A Use is the recorded schema and calls of one tool.
type Use struct {
	Server, Tool string

	// These are empty in a recording that was written by hand.
	Signature                 string
	InputSchema, OutputSchema []byte

	Inputs  [][]byte // of the calls that did not fail
	Results [][]byte // of those that were not raw
}

// Uses lists the tools that the script called, excluding tools that did not exist.
func (r *Recording) Uses() []*Use {
	var uses []*Use
	byName := map[string]*Use{}
	for _, c := range r.file.Calls {
		described, existed := r.file.Tools[c.Tool]
		if !existed && c.Error != nil {
			continue
		}
		use := byName[c.Tool]
		if use == nil {
			use = &Use{Signature: described.Signature, InputSchema: described.InputSchema, OutputSchema: described.OutputSchema}
			use.Server, use.Tool = splitToolName(c.Tool)
			byName[c.Tool] = use
			uses = append(uses, use)
		}
		if c.Input == nil {
			c.Input = []byte("{}")
		}
		if c.Error == nil {
			use.Inputs = append(use.Inputs, rawjson.AppendCompact(nil, c.Input))
		}
		if c.Result != nil && !c.Raw {
			use.Results = append(use.Results, c.Result)
		}
	}
	return uses
}
