package bindings

import (
	"context"
	"errors"

	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/catalog"
)

// An Explanation says what a dispatcher would do with a call, and why.
type Explanation struct {
	Tool           *catalog.Entry
	Subject        policy.Subject // with the configured roles
	Outcome        policy.Effect  // Allow, Ask or Deny, without regard to earlier approvals
	Decision       policy.Decision
	ApprovalReason string // set if Outcome is Ask
	IsHidden       bool   // the subject's description, search and types omit the tool
}

// Explain waits until the tools of namespace are known, and explains a call without making it.
func (r *Registry) Explain(ctx context.Context, namespace, name string, input []byte, allowDestructive bool) (Explanation, error) {
	if _, err := r.Await(ctx, namespace); err != nil {
		return Explanation{}, err
	}
	tool := r.lookupIgnoringRules(namespace, name)
	if tool == nil {
		return Explanation{}, errors.New(r.FormatNotFound(namespace, name))
	}
	current := r.getAccess()
	explanation := Explanation{
		Tool: tool, Subject: current.subject, Outcome: policy.Deny,
		Decision: current.rules.Decide(current.subject, tool.Server, tool.Name, input), IsHidden: current.isDenied(tool.Server, tool.Name),
	}
	if explanation.Decision.Effect == policy.Deny {
		return explanation, nil
	}
	explanation.Outcome = policy.Allow
	explanation.ApprovalReason = FindApprovalReason(explanation.Decision, &tool.Tool, allowDestructive)
	if explanation.ApprovalReason != "" {
		explanation.Outcome = policy.Ask
	}
	return explanation, nil
}
