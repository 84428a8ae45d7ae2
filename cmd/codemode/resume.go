package main

import "fmt"

// newResumeHintFormatter returns the Request.FormatResumeHint of the run command.
func newResumeHintFormatter(hasHistory bool) func(runID string, unknownWrites []int) string {
	return func(runID string, unknownWrites []int) string {
		if !hasHistory {
			return fmt.Sprintf(`Running the script again repeats the writes of %s. With "history" in the configuration, --resume can continue a failed run.`, runID)
		}
		hint := "To continue without repeating its writes, correct the script if needed and add --resume " + runID
		if unknownWrites == nil {
			return hint
		}
		return hint + fmt.Sprintf("\nAlso add --skip %d for a write that took effect (the script gets null for it), or --resend %[1]d for one that did not.", unknownWrites[0])
	}
}
