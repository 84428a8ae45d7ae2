package bindings

import (
	"fmt"
	"slices"
)

// maxNotes bounds the notes that the calls of one run add to its result.
const maxNotes = 8

// addNote adds text to the run's result, unless it is there already.
func (d *Dispatcher) addNote(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.addNoteLocked(text)
}

func (d *Dispatcher) addNoteLocked(text string) {
	switch {
	case slices.Contains(d.notes, text):
	case len(d.notes) < maxNotes:
		d.notes = append(d.notes, text)
	case d.omittedNotes == nil:
		d.omittedNotes = map[string]bool{text: true}
	default:
		d.omittedNotes[text] = true
	}
}

// listNotes requires d.mu.
func (d *Dispatcher) listNotes() []string {
	notes := slices.Clone(d.notes)
	if len(d.omittedNotes) > 0 {
		notes = append(notes, fmt.Sprintf("And %d more notes from calls.", len(d.omittedNotes)))
	}
	return notes
}
