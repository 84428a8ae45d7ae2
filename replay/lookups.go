package replay

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/store/session"
	"github.com/codemode/codemode/run"
)

// deduplicateLookups keeps one copy of each lookup whose response never changed. A replay repeats the last response.
func deduplicateLookups(lookups []lookup) []lookup {
	type lookupKey struct {
		op    run.Op
		input string
	}
	first := map[lookupKey]lookup{}
	varies := map[lookupKey]bool{}
	for _, l := range lookups {
		key := lookupKey{l.Op, string(l.Input)}
		if earlier, asked := first[key]; !asked {
			first[key] = l
		} else if !bytes.Equal(earlier.Answer, l.Answer) || earlier.Error != l.Error || isSessionOp(l.Op) {
			varies[key] = true
		}
	}
	var kept []lookup
	for _, l := range lookups {
		key := lookupKey{l.Op, string(l.Input)}
		if _, isFirst := first[key]; isFirst || varies[key] {
			kept = append(kept, l)
		}
		delete(first, key)
	}
	return kept
}

func listLookupOps() []run.Op {
	return []run.Op{
		run.OpSearch, run.OpHas, run.OpNames, run.OpCheck,
		run.OpSessionGet, run.OpSessionSet, run.OpSessionDelete, run.OpSessionKeys, run.OpSessionLast,
	}
}

func (w *world) Lookup(request run.LookupRequest) ([]byte, error) {
	op := request.Op
	recorded := w.takeRecordedLookup(request)
	switch {
	case recorded != nil && recorded.Error != "":
		return nil, errors.New(recorded.Error)
	case recorded != nil:
		if isSessionOp(op) {
			_, _ = w.store.applyLookup(op, request.Input) // apply writes, for later lookups that were not recorded
		}
		return recorded.Answer, nil
	case op == run.OpHas: // every name exists and Start checks the call, except the two that would shadow search
		return rawjson.Bool(string(request.Input) != `["search"]` && string(request.Input) != `["$codemode"]`), nil
	case op == run.OpCheck: // only a check that stopped the script is recorded
		return []byte("{}"), nil
	case op == run.OpNames:
		if namespace, _ := session.KeyAndValue(request.Input); namespace != "" {
			return rawjson.Strings(w.names.tools.Names(namespace)), nil
		}
		return rawjson.Strings(w.names.tools.Namespaces()), nil
	case op == run.OpSearch:
		return nil, w.abortWithMismatch(w.describeSearchMismatch(request.Input))
	}
	answer, err := w.store.applyLookup(op, request.Input)
	if err != nil {
		return nil, w.abortWithMismatch(fmt.Sprintf("%s(%s) cannot be answered: %v. Record again.", op, abbreviateJSON(request.Input[1:len(request.Input)-1]), err))
	}
	return answer, nil
}

// A maskedLookup is a recorded lookup whose input contains redact.Mask, so it can match several inputs.
type maskedLookup struct {
	op    run.Op
	input *value
	id    string // key in world.answers
}

// takeRecordedLookup returns the next recorded lookup that matches request, or nil.
// The last match is reused, except for session operations, which fall back to the sessionStore.
func (w *world) takeRecordedLookup(request run.LookupRequest) *lookup {
	if len(w.Lookups) == 0 {
		return nil
	}
	input := parseValue(request.Input)
	id := string(request.Op) + input.getComparisonKey()
	if w.answers[id] == nil {
		for _, l := range w.maskedLookups {
			if l.op == request.Op && w.equal(l.input, input) {
				id = l.id
				break
			}
		}
	}
	queue := w.answers[id]
	if len(queue) == 0 {
		return nil
	} else if len(queue) > 1 || isSessionOp(request.Op) {
		w.answers[id] = queue[1:]
	}
	return queue[0]
}

func (w *world) describeSearchMismatch(input []byte) string {
	heading := fmt.Sprintf("search(%s) was not recorded.", abbreviateJSON(input))
	var nearest *diff
	for _, l := range w.Lookups {
		if l.Op == run.OpSearch {
			nearest = pickSmallerDiff(nearest, w.diffJSON("query", l.Input, input))
		}
	}
	if nearest == nil {
		return heading
	}
	return nearest.formatWithHeading(heading + " The nearest recorded search differs (- recorded, + now):")
}
