package truncate

import (
	"fmt"
	"slices"

	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxNotes = 4  // the maximum number of truncations that JSON describes
	maxDepth = 32 // a deeper container is omitted entirely, which keeps the running time linear
)

// JSON truncates the compact JSON in data to approximately limit bytes at most. The result is valid JSON in which
// small fields are preserved. notes describes the first maxNotes truncations.
func JSON(data []byte, limit int) (truncated []byte, notes []string) {
	if len(data) <= limit {
		return data, nil
	}
	t := jsonTruncator{out: make([]byte, 0, limit)}
	t.writeValue(data, limit, "value", 0)
	return t.out, t.notes
}

type jsonTruncator struct {
	out   []byte
	notes []string
}

func (t *jsonTruncator) addNote(format string, args ...any) {
	if len(t.notes) < maxNotes {
		t.notes = append(t.notes, fmt.Sprintf(format, args...))
	}
}

func (t *jsonTruncator) writeValue(data []byte, budget int, path string, depth int) {
	switch {
	case len(data) <= max(budget, markerSize):
		t.out = append(t.out, data...)
	case data[0] == '[' && depth < maxDepth && budget >= 2*markerSize:
		t.writeArray(data, budget, path, depth+1)
	case data[0] == '{' && depth < maxDepth && budget >= 2*markerSize:
		t.writeObject(data, budget, path, depth+1)
	case data[0] == '"':
		t.addNote("%s is shortened", path)
		t.writeString(rawjson.Text(data), budget)
	default:
		t.addNote("%s is left out", path)
		t.out = fmt.Appendf(t.out, `"…[%d bytes truncated]"`, len(data))
	}
}

func (t *jsonTruncator) writeString(writeString string, budget int) {
	// The overhead of escaping depends on which part is kept, so retry with a smaller limit until the result fits.
	for start, textLimit := len(t.out), budget-2; ; textLimit = textLimit * 3 / 4 {
		t.out = rawjson.AppendQuoted(t.out[:start], Text(writeString, textLimit))
		if len(t.out)-start <= budget || textLimit <= markerSize {
			return
		}
	}
}

// maxTupleLength is the maximum length of an array that is treated as a tuple, in which every element matters.
const maxTupleLength = 8

// writeArray keeps complete elements from the start of the array, because partial rows are misleading.
func (t *jsonTruncator) writeArray(data []byte, budget int, path string, depth int) {
	var leading [][]byte // only the elements that could fit in budget
	count := 0
	size := 0
	for element := range rawjson.Elements(data) {
		count++
		if size < budget || count <= maxTupleLength {
			leading = append(leading, element)
			size += len(element) + 1
		}
	}
	keptCount := 0
	for used := markerSize; keptCount < len(leading) && used+len(leading[keptCount]) < budget; keptCount++ {
		used += len(leading[keptCount]) + 1
	}
	if count <= maxTupleLength || keptCount == 0 {
		keptCount = min(len(leading), maxTupleLength, max(budget/(4*markerSize), 1))
	}
	valueBudget := computeValueBudget(leading[:keptCount], budget-markerSize-keptCount)
	t.out = append(t.out, '[')
	for i, element := range leading[:keptCount] {
		t.writeValue(element, valueBudget, fmt.Sprintf("%s[%d]", path, i), depth)
		t.out = append(t.out, ',')
	}
	if keptCount < count {
		t.addNote("%s has its first %d of %d items", path, keptCount, count)
		t.out = fmt.Appendf(t.out, `"…[%d more items truncated]",`, count-keptCount)
	}
	t.out[len(t.out)-1] = ']'
}

// writeObject keeps as many keys as possible, and divides budget among their values.
func (t *jsonTruncator) writeObject(data []byte, budget int, path string, depth int) {
	var keys, values [][]byte
	count := 0
	keyBytes := 0
	minTotalSize := markerSize
	for key, value := range rawjson.Members(data) {
		count++
		quoted := rawjson.AppendQuoted(nil, key)
		minMemberSize := len(quoted) + 2 + min(len(value), 4*markerSize, max(budget/4, markerSize))
		if minTotalSize+minMemberSize <= budget {
			keys = append(keys, quoted)
			values = append(values, value)
			keyBytes += len(quoted) + 2
			minTotalSize += minMemberSize
		}
	}
	valueBudget := computeValueBudget(values, budget-markerSize-keyBytes)
	t.out = append(t.out, '{')
	for i, key := range keys {
		t.out = append(append(t.out, key...), ':')
		t.writeValue(values[i], valueBudget, path+"."+Text(rawjson.Text(key), 2*markerSize), depth)
		t.out = append(t.out, ',')
	}
	if len(keys) < count {
		t.addNote("%s has %d of its %d keys", path, len(keys), count)
		t.out = fmt.Appendf(t.out, `"…":"[%d more keys truncated]",`, count-len(keys))
	}
	t.out[len(t.out)-1] = '}'
}

// computeValueBudget returns the maximum size of one value under a max-min fair division of budget: small values are
// kept complete, and large values share the remainder equally.
func computeValueBudget(values [][]byte, budget int) int {
	sizes := make([]int, len(values))
	for i, value := range values {
		sizes[i] = len(value)
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if valueBudget := budget / (len(sizes) - i); size > valueBudget {
			return valueBudget
		}
		budget -= size
	}
	return slices.Max(append(sizes, 0))
}
