package bindings

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/redact"
)

const maskedResultNote = "A secret in a tool result was replaced by " + redact.Mask + ". A write whose input has that marker is refused."

// redactResult masks the secrets in every part of a result that a script or a model can read, and notes that it did.
func (d *Dispatcher) redactResult(result Result) Result {
	redactor := d.options.Tools.redactor
	raw := redactor.JSON(result.Raw)
	value := redactor.JSON(result.Value)
	// The comparisons are free when nothing was masked, since the slices are then the same.
	// The value of a saved script, and the error of a server, may have been masked before.
	isMasked := !bytes.Equal(raw, result.Raw) || !bytes.Equal(value, result.Value) || bytes.Contains(value, []byte(redact.Mask))
	result.Raw = raw
	result.Value = value
	result.Notice = redactor.Text(result.Notice)
	if result.Err != nil {
		result.Err = errors.New(redactor.Text(result.Err.Error()))
		isMasked = isMasked || strings.Contains(result.Err.Error(), redact.Mask)
	}
	if isMasked {
		d.addNote(maskedResultNote)
	}
	return result
}

// checkForMask rejects a write whose input holds the mask of a secret.
// Reading a file, changing a line and writing it back would replace the secret by its mask.
func (d *Dispatcher) checkForMask(call *callState, tool *catalog.Entry) error {
	if !redact.ContainsMask(call.input) {
		return nil
	}
	const problem = "its input holds " + redact.Mask + ", verbatim or encoded, which stands for a secret that scripts cannot read"
	if tool.IsWrite() {
		return fmt.Errorf("%s was not called: %s. Writing it would destroy the secret, so edit only the parts without it, "+
			"or use a tool that copies or moves the data on the server", tool.Path, problem)
	}
	d.addNote(tool.Path + ": " + problem + ". The server got that marker, not the secret.")
	return nil
}
