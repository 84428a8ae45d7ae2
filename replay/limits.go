package replay

import (
	"time"

	"github.com/codemode/codemode/limits"
)

// A limitField is a limit that can affect a script's outcome. Its value is in milliseconds, bytes or a count.
type limitField struct {
	limits.Field
}

func getRecordedLimitFields(l *limits.Limits) map[string]limitField {
	fields := map[string]limitField{}
	for _, field := range l.Fields() {
		switch field.Key {
		case "timeout", "cpu", "grace", "memory", "source", "result", "logs", "callDepth", "calls":
			fields[field.Key] = limitField{field}
		}
	}
	return fields
}

func (f limitField) getValue() int64 {
	switch {
	case f.Time != nil:
		return f.Time.Milliseconds()
	case f.Size != nil:
		return int64(*f.Size)
	}
	return int64(*f.Count)
}

func (f limitField) setValue(value int64) {
	switch {
	case f.Time != nil:
		*f.Time = time.Duration(value) * time.Millisecond
	case f.Size != nil:
		*f.Size = limits.Size(value)
	default:
		*f.Count = int(value)
	}
}
