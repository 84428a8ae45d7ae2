package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/truncate"
)

// explainFlags holds the flags of permissions explain.
type explainFlags struct {
	caller, script, input string
	roles                 []string
}

func newPermissionsCommand(globals *globalFlags) *cobra.Command {
	var flags explainFlags
	explain := &cobra.Command{
		Use:   "explain TOOL",
		Short: "Say which permission rule decides a call",
		Long: "Says whether serve would allow a call, ask about it or deny it, and which rule decides that. The call is not made.\n" +
			"TOOL is server.tool, its path in a script, or server_tool.",
		Example: `  codemode permissions explain billing.refund --input '{"amount": 250}' --caller alice`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			return flags.explainCall(command.Context(), globals, arguments[0])
		},
	}
	explain.Flags().StringVar(&flags.input, "input", "{}", "the call's input, as `JSON`")
	explain.Flags().StringVar(&flags.caller, "caller", "", "the caller's `name`")
	explain.Flags().StringArrayVar(&flags.roles, "role", nil, "a `role` that the caller's token grants; may be repeated")
	explain.Flags().StringVar(&flags.script, "script", "", "the `name` of the saved script that makes the call")
	wrapArgumentErrors(explain)
	command := &cobra.Command{
		Use: "permissions", Short: "Examine the permission rules", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(explain)
	return command
}

func (f *explainFlags) explainCall(ctx context.Context, globals *globalFlags, name string) error {
	c, err := globals.loadConfig()
	if err != nil {
		return err
	}
	server, tool := splitToolName(c, name)
	if tool == "" {
		return fmt.Errorf("%q is not the name of a tool: give server.tool", name)
	}
	host, err := codemode.New(buildHostOptions(c))
	if err != nil {
		return err
	}
	defer host.Close()
	explanation, err := host.Explain(codemode.WithRoles(ctx, f.roles...), codemode.ExplainRequest{
		Session: codemode.Session{Caller: f.caller}, Script: f.script, Server: server, Tool: tool, Input: []byte(f.input),
	})
	if err != nil {
		return err
	}
	fmt.Print(truncate.SanitizeForTerminal(formatExplanation(explanation)))
	return nil
}

// splitToolName also accepts the form of a rule's action, server_tool, with the longest server name that fits.
func splitToolName(c *config.Config, name string) (server, tool string) {
	server, tool = c.SplitPin(name)
	if tool != "" {
		return server, tool
	}
	server = ""
	for _, candidate := range append(c.ListNames(), "scripts") {
		if rest, hasPrefix := strings.CutPrefix(name, candidate+"_"); hasPrefix && len(candidate) > len(server) {
			server = candidate
			tool = rest
		}
	}
	return server, tool
}

func formatExplanation(explanation codemode.Explanation) string {
	var text strings.Builder
	addLine := func(label string, value any) { fmt.Fprintf(&text, "%-10s%v\n", label+":", value) }
	addLine("Decision", explanation.Outcome)
	addLine("Tool", fmt.Sprintf("%s (%s)", explanation.Tool.Path, explanation.Tool.Effect))
	if subject := explanation.Subject; subject.Name != "" || len(subject.Roles) > 0 {
		addLine("Caller", fmt.Sprintf("%q, roles: %s", subject.Name, cmp.Or(strings.Join(subject.Roles, ", "), "none")))
	}
	decision := explanation.Decision
	if decision.Rule == nil {
		addLine("Rule", "none matches, so the tool's effect decides")
	} else {
		addLine("Rule", decision.Rule)
	}
	switch {
	case explanation.Outcome == policy.Ask:
		addLine("Reason", explanation.ApprovalReason)
	case decision.ConditionError != nil:
		addLine("Reason", fmt.Sprintf("its condition cannot be evaluated: %v", decision.ConditionError))
	case explanation.IsHidden:
		addLine("Reason", "every input is denied, so the description, search and types omit the tool")
	}
	for _, skipped := range decision.Skipped {
		addLine("Skipped", fmt.Sprintf("%s: %v", skipped.Rule, skipped.Reason))
	}
	return text.String()
}
