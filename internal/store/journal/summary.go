package journal

// A Summary is what the result of a run says of its journal.
type Summary struct {
	HasWrites   bool   // this run or an earlier one made a write that may have taken effect
	Incomplete  string // why the journal cannot be resumed; empty if it can
	IsHalted    bool   // the script repeated a write of unknown outcome, which stopped the run
	IsResumed   bool
	ReusedCount int

	UnknownWrites   []Write // whose outcome is unknown
	UnmatchedWrites []Write // of earlier runs, which this one did not repeat
}

// A Write is an entry of a journal.
type Write struct {
	Number int // for run.Request.Skip and Resend
	Path   string
	Input  []byte
}

// summarize requires j.mu.
func (j *Journal) summarize() Summary {
	summary := Summary{Incomplete: j.incomplete, IsHalted: j.haltTimer != nil, IsResumed: j.earlier != nil}
	if summary.IsResumed {
		summary.ReusedCount = j.earlier.reusedCount
	}
	for index, e := range j.entries {
		write := Write{Number: index + 1, Path: e.Path, Input: e.Input}
		if e.state == stateUnknown && !e.IsIdempotent {
			summary.UnknownWrites = append(summary.UnknownWrites, write)
		}
		summary.HasWrites = summary.HasWrites || e.mayHaveWritten()
		if !e.isMatched && e.mayHaveWritten() {
			summary.UnmatchedWrites = append(summary.UnmatchedWrites, write)
		}
	}
	return summary
}
