// Package drift finds the recorded scripts that a server upgrade would break. It calls no tool.
//
// drift.go validates recorded inputs against a tool's live input schema, and output.go compares recorded results with
// its live output schema.
package drift

import (
	"fmt"
	"strings"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/replay"
)

// A Checker compares recordings with live tools.
type Checker struct {
	lookupTool func(server, tool string) (*catalog.Entry, error)
}

// New returns a checker. lookupTool returns a live tool, or an error that explains why it is unavailable.
func New(lookupTool func(server, tool string) (*catalog.Entry, error)) *Checker {
	return &Checker{lookupTool}
}

// Check describes the tool changes that would break the script recorded in r, and the changes that are compatible with it.
func (c *Checker) Check(r *replay.Recording) (breaking, compatible []string) {
	for _, use := range r.Uses() {
		name := use.Server + "." + use.Tool
		live, err := c.lookupTool(use.Server, use.Tool)
		if err != nil {
			breaking = append(breaking, fmt.Sprintf("%s: %v", name, err))
			continue
		}
		problems := append(findInputProblems(use, live), findOutputProblems(use, live)...)
		if len(problems) > 0 {
			breaking = append(breaking, formatProblems(name, problems, use, live))
		} else if hasSchemaChanged(use, live) {
			compatible = append(compatible, name+" has changed, and the recorded calls still fit it.")
		}
	}
	return breaking, compatible
}

// hasSchemaChanged reports whether the recording has the tool's schemas and the live ones differ from them.
func hasSchemaChanged(use *replay.Use, live *catalog.Entry) bool {
	if use.InputSchema == nil {
		return false
	}
	return !rawjson.Equal(use.InputSchema, live.InputSchema) || !rawjson.Equal(use.OutputSchema, live.OutputSchema)
}

// formatProblems returns name, followed on indented lines by the problems and the recorded and live signatures.
func formatProblems(name string, problems []string, use *replay.Use, live *catalog.Entry) string {
	lines := append([]string{name + ":"}, problems...)
	if use.Signature != "" {
		lines = append(lines, "was: "+use.Signature)
	}
	lines = append(lines, "now: "+live.Signature(nil))
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
}

// findInputProblems describes the first recorded input that the recorded schema accepts, but that the live schema
// rejects or does not fully declare.
func findInputProblems(use *replay.Use, live *catalog.Entry) []string {
	for _, input := range use.Inputs {
		excerpt := truncate.Text(string(input), 200)
		if err := bindings.ValidateInput(live.InputSchema, input); err != nil && bindings.ValidateInput(use.InputSchema, input) == nil {
			return []string{fmt.Sprintf("the input %s would be refused: %v", excerpt, err)}
		}
		if unknown := bindings.DescribeUnknownProperties(live.InputSchema, input); unknown != "" && bindings.DescribeUnknownProperties(use.InputSchema, input) == "" {
			return []string{fmt.Sprintf("a part of the input %s may be ignored: %s", excerpt, unknown)}
		}
	}
	return nil
}

// findOutputProblems describes the parts of the recorded results that the live output schema removes or retypes.
func findOutputProblems(use *replay.Use, live *catalog.Entry) []string {
	if use.OutputSchema == nil && live.OutputSchema == nil {
		return nil
	}
	if live.OutputSchema == nil {
		return []string{"it no longer declares structured output, so its result may be text"}
	}
	c := &comparison{}
	// If no output schema was recorded, only the recorded results are compared with the live schema.
	recorded := newResultSchemaSet(use.OutputSchema)
	current := newResultSchemaSet(live.OutputSchema)
	for _, result := range use.Results {
		c.compareValue("result", result, recorded, current)
	}
	return c.problems[:min(len(c.problems), maxProblems)]
}
