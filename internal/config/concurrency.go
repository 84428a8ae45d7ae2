package config

import (
	"math"

	"github.com/codemode/codemode/internal/config/document"
)

// Concurrency is catalog.Concurrency with the JSON keys of the configuration file.
type Concurrency struct {
	Reads  int `json:"reads,omitzero"`
	Writes int `json:"writes,omitzero"`
}

func (f *File) readConcurrency(c *Concurrency, section *document.Value) {
	for _, member := range f.ReadMembers(section) {
		switch member.Key {
		case "reads":
			c.Reads = f.ReadPositiveInt(member, math.MaxInt32)
		case "writes":
			c.Writes = f.ReadPositiveInt(member, math.MaxInt32)
		default:
			f.RejectUnknownKey(member, []string{"reads", "writes"})
		}
	}
}
