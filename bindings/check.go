package bindings

import (
	"errors"
	"fmt"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

var errInputNotObject = errors.New("the input must be one object, {name: value}")

// checkCall returns why a call must not be sent. tool is nil if the script named an unknown or denied tool.
func (d *Dispatcher) checkCall(call *callState, server catalog.Server, tool *catalog.Entry) error {
	if hook := d.settings.BeforeCall; hook != nil {
		hookCall := run.Call{ID: call.ID, Namespace: call.Namespace, Tool: call.Tool, Entry: tool, Input: call.input}
		if err := hook(d.ctx, d.options.Record, hookCall); err != nil {
			return fmt.Errorf("tools.%s.%s was not called: %w", call.Namespace, call.Tool, err)
		}
	}
	if tool == nil {
		d.decideHiddenCall(call)
		return errors.New(d.options.Tools.FormatNotFound(call.Namespace, call.Tool))
	}
	if err := ValidateCall(server, tool, call.input); err != nil {
		return fmt.Errorf("%s was not called: %w\n%s%s", tool.Path, err, d.settings.FormatSignature(d.options.Record.Caller, tool), formatValidationAdvice(server, err))
	}
	if err := d.decideCall(call, tool); err != nil {
		return err
	}
	if err := d.checkForMask(call, tool); err != nil {
		return err
	}
	if server.SkipValidation {
		return nil
	}
	if unknown := DescribeUnknownProperties(tool.InputSchema, call.input); unknown != "" {
		d.addNote(tool.Path + ": " + unknown)
	}
	return nil
}

// ValidateCall returns why input must not be sent to tool: it breaks the schema, or a write has a near miss of a property.
func ValidateCall(server catalog.Server, tool *catalog.Entry, input []byte) error {
	return validateCall(server, tool, input, false)
}

// validateCall is ValidateCall for an input that, if isPartial is set, may contain the placeholders of package rawjson.
func validateCall(server catalog.Server, tool *catalog.Entry, input []byte, isPartial bool) error {
	if input[0] != '{' {
		return errInputNotObject
	}
	if server.SkipValidation {
		return nil
	}
	schema := schemas.Compile(tool.InputSchema)
	if isPartial {
		schema = schema.ForPartialInput()
	}
	if err := schema.Check(input); err != nil || !tool.IsWrite() {
		return err
	}
	if misspelled := schema.DescribeMisspelledProperties(input); misspelled != "" {
		return errors.New(misspelled)
	}
	return nil
}

// formatValidationAdvice names the setting for a server whose schema is wrong. Sources inside the host have none.
func formatValidationAdvice(server catalog.Server, err error) string {
	if server.IsInProcess || errors.Is(err, errInputNotObject) {
		return ""
	}
	return `
(If the schema itself is wrong, the user can set "validate": false for this server.)`
}
