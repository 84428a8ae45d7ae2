package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/cmd/codemode/internal/prompt"
	"github.com/codemode/codemode/internal/config"
	"github.com/codemode/codemode/internal/config/clients"
	"github.com/codemode/codemode/internal/server/approval"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
)

// After an answer, approve looks for the run's next prompt this often and for this long.
const (
	nextPromptInterval = 100 * time.Millisecond
	nextPromptTimeout  = time.Second
)

func newApproveCommand(*globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "approve [RUN]",
		Short: "Answer the approvals that running scripts wait for",
		Long: "Show each call that waits for approval in one of your running codemode processes, and ask whether to allow it.\n" +
			"It needs a terminal. With RUN, it shows only that run's calls.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("approve needs a terminal, because a person must read and answer its prompts")
			}
			runID := ""
			if len(args) > 0 {
				runID = args[0]
			}
			return answerPrompts(command.Context(), runID, prompt.NewLineReader(os.Stdin, os.Stdout))
		},
	}
}

func answerPrompts(ctx context.Context, runID string, readLine prompt.LineReader) error {
	next, err := findPrompt(ctx, runID, 0)
	switch {
	case err != nil:
		return err
	case next == nil && runID != "":
		printWarning(fmt.Sprintf("run %s does not wait for approval: it has ended, was answered, or belongs to another user or machine", runID))
		return errFailed
	case next == nil:
		return printLine("No call waits for approval.")
	}
	for next != nil && err == nil {
		if err := answerPrompt(ctx, next, readLine); err != nil {
			return err
		}
		next, err = findPrompt(ctx, runID, nextPromptTimeout)
	}
	return err
}

// findPrompt returns the first pending prompt of runID, or of any run if that is empty. It returns nil if none appears within timeout.
func findPrompt(ctx context.Context, runID string, timeout time.Duration) (*approval.Prompt, error) {
	deadline := time.Now().Add(timeout)
	for {
		prompts, err := approval.ListPrompts(ctx, approval.GetDirectory())
		for _, pending := range prompts {
			if runID == "" || pending.Run == runID {
				return &pending, nil
			}
		}
		if err != nil || time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(nextPromptInterval)
	}
}

func answerPrompt(ctx context.Context, pending *approval.Prompt, readLine prompt.LineReader) error {
	text := formatWholePrompt(pending)
	for {
		line, err := readLine(ctx, text)
		if err != nil {
			return err
		}
		decision := prompt.ParseDecision(line)
		if strings.EqualFold(line, "s") && pending.ConfigPath != "" {
			if err := saveAllowRule(pending); err != nil {
				printWarning("the rule was not saved: " + err.Error())
				continue
			}
			decision = run.Always
		}
		err = pending.SendDecision(ctx, decision)
		if errors.Is(err, approval.ErrNotPending) {
			printWarning(err.Error())
			return nil
		}
		if err != nil {
			return err
		}
		if decision == run.Reject {
			return printLine("Rejected.")
		}
		return printLine("Allowed. The run continues, and the model collects its result with {wait}.")
	}
}

// formatWholePrompt shortens no input. The tool's name comes last, where a long input cannot push it off the screen.
func formatWholePrompt(pending *approval.Prompt) string {
	var text strings.Builder
	for i, input := range pending.Inputs {
		fmt.Fprintf(&text, "\nInput %d of %d: %s\n", i+1, len(pending.Inputs), truncate.EscapeInvisible(string(input)))
	}
	fmt.Fprintf(&text, "\nRun %s", pending.Run)
	if pending.Caller != "" {
		fmt.Fprintf(&text, " of the caller %s", truncate.EscapeInvisible(pending.Caller))
	}
	fmt.Fprintf(&text, " calls %s with each input above. It needs approval because %s.\n", truncate.EscapeInvisible(pending.Server+"."+pending.Tool), pending.Reason)
	text.WriteString("  y    allow these calls once\n  run  allow this tool until the run ends\n  a    allow this tool for the session\n")
	if pending.ConfigPath != "" {
		fmt.Fprintf(&text, "  s    allow it, and save an allow rule in %s\n", pending.ConfigPath)
	}
	text.WriteString("  n    reject (the default)\nAllow? ")
	return text.String()
}

// saveAllowRule appends a rule that allows the tool of pending for its caller.
func saveAllowRule(pending *approval.Prompt) error {
	c, err := clients.Load(pending.ConfigPath)
	if err != nil {
		return err
	}
	if policy.Compile(c.Permissions, c.ListNames()).HasConditionalRule(pending.Server, pending.Tool) {
		return fmt.Errorf(`it would override a rule for this tool that has "callers", "scripts" or "when". Edit %s instead`, pending.ConfigPath)
	}
	rule := config.Rule{Action: policy.FormatAction(pending.Server, pending.Tool), Effect: policy.Allow}
	if pending.Caller != "" {
		rule.Callers = []string{pending.Caller}
	}
	return clients.AppendRule(pending.ConfigPath, rule)
}
