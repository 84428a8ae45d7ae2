package search

import (
	"slices"

	"github.com/codemode/codemode/catalog"
)

// maxUseBonus bounds the fraction by which use raises a score, so that it orders only tools that match about equally well.
const maxUseBonus = 0.1

// Usage is what has been observed of one caller's calls. Either function may be nil.
type Usage struct {
	ResultType catalog.ResultTypeFunc
	CountUses  func(*catalog.Entry) int // in how many runs the caller used the tool
}

// breakTiesByUse reorders hits, which are sorted, in favour of the tools that the caller has used.
func (x *Index) breakTiesByUse(hits []hit, usage Usage) {
	const maxReorderedHits = 64
	if usage.CountUses == nil {
		return
	}
	hits = hits[:min(len(hits), maxReorderedHits)]
	for i, h := range hits {
		count := float32(usage.CountUses(x.tools[h.toolIndex].Entry))
		hits[i].score *= 1 + maxUseBonus*count/(count+1)
	}
	slices.SortFunc(hits, compareHits)
}
