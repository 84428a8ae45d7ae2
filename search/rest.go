package search

import (
	"slices"
	"strings"

	"github.com/codemode/codemode/catalog"
)

const (
	// segmentPenalty lowers the score of a REST operation for each constant segment of its path. An API nests
	// specialized resources under the common ones, and its summaries repeat the words of those.
	segmentPenalty    = 0.08
	deprecationWeight = 0.8

	// The operations on one resource differ mainly in their method, which the verb of a query implies.
	otherEffectWeight = 0.7
	ownDataWeight     = 1.3 // for an operation on the caller's own data, if the query says "my"
)

// describeOperation returns the name and summary fields of a REST operation. Its summary and path say what it does, as the
// name of an MCP tool would. Its operationId is often generated from those, or starts with the name of a product area.
func describeOperation(e *catalog.Entry) (name, summary string) {
	method, path, _ := strings.Cut(e.Endpoint, " ")
	var words, terms []string
	addWord := func(word string) {
		if term := stemWord(word); !slices.Contains(terms, term) {
			terms = append(terms, term)
			words = append(words, word)
		}
	}
	title := e.Title
	if title == "" {
		title = e.Name
	}
	forEachWord(title, addWord)
	segments := listConstantSegments(path)
	if len(segments) > 0 {
		forEachWord(segments[len(segments)-1], addWord)
	}
	return strings.Join(words, " "), strings.Join(slices.Concat([]string{e.Name, getMethodVerbs(method, path)}, e.Tags, segments), "\n")
}

func getMethodVerbs(method, path string) string {
	isItem := strings.HasSuffix(path, "}")
	switch {
	case method == "GET" && !isItem:
		return "get list"
	case method == "POST" && !isItem:
		return "create"
	case method == "POST" || method == "PUT" || method == "PATCH":
		return "update"
	}
	return method
}

// listConstantSegments returns the segments of path other than variables and versions.
func listConstantSegments(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool {
		isVersion := len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
		return segment == "" || segment == "api" || isVersion || strings.HasPrefix(segment, "{")
	})
}

// computePrior returns the weight of a tool's score that does not depend on the query.
func computePrior(e *catalog.Entry) float32 {
	_, path, isOperation := strings.Cut(e.Endpoint, " ")
	if !isOperation {
		return 1
	}
	prior := 1 / (1 + segmentPenalty*float32(max(len(listConstantSegments(path))-1, 0)))
	if strings.Contains(e.Description, "Deprecated. "+e.Endpoint) {
		prior *= deprecationWeight
	}
	return prior
}

// An operationQuery is what a query says about a REST operation, apart from its terms.
type operationQuery struct {
	isRead, isWrite bool
	isOwnData       bool

	// These are set for a query such as "GET /repos/{owner}/{repo}" or "/repos/a/b".
	method   string
	segments []string
}

func parseOperationQuery(text string, words []string) (q operationQuery) {
	if len(words) > 0 {
		effect, origin := catalog.InferEffect(words[0], "")
		isQuestion := slices.Contains([]string{"what", "which", "who", "when", "where", "see"}, words[0])
		q.isRead = isQuestion || effect == catalog.ReadOnly
		q.isWrite = !q.isRead && origin == catalog.Inferred
		q.isOwnData = slices.Contains(words, "my")
	}
	fields := strings.Fields(text)
	if len(fields) == 2 {
		q.method = strings.ToUpper(fields[0])
		fields = fields[1:]
	}
	if len(fields) == 1 && strings.HasPrefix(fields[0], "/") {
		path, _, _ := strings.Cut(fields[0], "?")
		q.segments = strings.Split(strings.Trim(path, "/"), "/")
	}
	return q
}

// adjustScore returns the score of t, whose terms have termScore. It is termScore for a tool that is not a REST operation.
func (q operationQuery) adjustScore(t *indexedTool, termScore float32) float32 {
	if t.Endpoint == "" {
		return termScore
	}
	score := termScore * t.prior
	if q.isRead && t.IsWrite() || q.isWrite && !t.IsWrite() {
		score *= otherEffectWeight
	}
	if q.isOwnData && (strings.Contains(t.Title, "authenticated user") || strings.Contains(t.Title, "current user")) {
		score *= ownDataWeight
	}
	return score + q.scoreEndpoint(t.Endpoint)
}

// scoreEndpoint returns 0 unless the query matches endpoint. A constant segment that matches counts more than a variable.
func (q operationQuery) scoreEndpoint(endpoint string) float32 {
	method, path, _ := strings.Cut(endpoint, " ")
	if q.segments == nil || q.method != "" && q.method != method {
		return 0
	}
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if len(segments) != len(q.segments) {
		return 0
	}
	var score float32 = exactMatchScore
	for i, segment := range segments {
		if segment == q.segments[i] {
			score *= 2
		} else if !strings.Contains(segment, "{") {
			return 0
		}
	}
	return score
}
