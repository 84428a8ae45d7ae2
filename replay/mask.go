package replay

import (
	"strings"

	"github.com/codemode/codemode/internal/redact"
)

// shortMask is accepted in a recording in place of redact.Mask.
const shortMask = "[redacted]"

// containsMask reports whether text has a mask in either form.
func containsMask(text string) bool {
	return strings.Contains(text, redact.Mask) || strings.Contains(text, shortMask)
}

// splitAtMasks returns the parts of text between its masks.
func splitAtMasks(text string) []string {
	return strings.Split(strings.ReplaceAll(text, redact.Mask, shortMask), shortMask)
}
