package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/typescript"
)

// The conventional names of paging parameters and response properties, folded, and in order of preference.
const (
	pageNames       = "page pagenumber pageno pagenum pageindex"
	offsetNames     = "offset skip startat startindex"
	sizeNames       = "perpage pagesize limit maxresults count size top"
	cursorNames     = "cursor pagetoken nextpagetoken nexttoken continuationtoken continue pagecursor startcursor nextcursor marker"
	nextCursorNames = "nextcursor nextpagetoken nexttoken nextpage nextmarker continuationtoken continue endcursor cursor after pagetoken next"
)

const (
	maxCursorDepth      = 3
	maxCursorContainers = 16
)

// describePaging returns a sentence that says how to get the next page, or "" if no parameter has a conventional name.
func (o *operationReader) describePaging(parameters []declaredParameter, response node) string {
	findParameter := func(names string) (key string, schema node) {
		for name := range strings.FieldsSeq(names) {
			index := slices.IndexFunc(o.plan.Parameters, func(p Parameter) bool { return p.In == InQuery && fuzzy.Fold(p.Name) == name })
			if index < 0 {
				continue
			}
			found := o.plan.Parameters[index]
			declared := slices.IndexFunc(parameters, func(p declaredParameter) bool { return p.in == InQuery && p.name == found.Name })
			return found.Key, o.resolveOrAbsent(parameters[declared].getSchema())
		}
		return "", node{}
	}
	size, _ := findParameter(sizeNames)
	page, pageSchema := findParameter(pageNames)
	offset, _ := findParameter(offsetNames)
	lastID, _ := findParameter("startingafter")
	cursor, _ := findParameter(cursorNames)
	after, afterSchema := findParameter("after")
	if pageSchema.getText("type") == "string" {
		cursor = cmp.Or(cursor, page)
	}
	if size != "" && page == "" && offset == "" && !afterSchema.get("format").exists() {
		cursor = cmp.Or(cursor, after)
	}
	nextCursor := ""
	if cursor != "" {
		nextCursor = o.findNextCursor(response)
	}

	var method string
	switch {
	case lastID != "":
		method = "pass " + lastID + ": the last item's id, until no items are left"
	case nextCursor != "":
		method = "pass " + cursor + ": " + nextCursor + ", until that is empty"
	case page != "" && (string(pageSchema.get("default").data) == "0" || string(pageSchema.get("minimum").data) == "0" && !pageSchema.get("default").exists()):
		method = "pass " + page + ": 0, 1, … until a page is empty"
	case page != "" && (cursor != page || size != "" && !strings.Contains(strings.ToLower(pageSchema.getText("description")), "token")):
		method = "pass " + page + ": 1, 2, … until a page is empty"
	case offset != "":
		method = "pass " + offset + ": the count of items so far, until a page is empty"
	case cursor != "":
		method = "pass " + cursor + " from the previous response, or from .raw(input).headers.link"
	default:
		return ""
	}
	if size != "" {
		method += "; " + size + " is the page size"
	}
	return "To page, " + method + "."
}

// findNextCursor returns the expression for the response's property that holds the next page's cursor, or "".
func (r *reader) findNextCursor(response node) string {
	type container struct {
		path   string
		schema node
		depth  int
	}
	names := strings.Fields(nextCursorNames)
	bestPath := ""
	bestRank := len(names)
	queue := []container{{"response", response, 1}}
	for i := 0; i < min(len(queue), maxCursorContainers); i++ {
		for name, property := range r.listProperties(queue[i].schema) {
			path := queue[i].path + typescript.FormatMember(name)
			typeName := r.resolveOrAbsent(property).getText("type")
			rank := slices.Index(names, fuzzy.Fold(name))
			switch {
			case typeName == "array" || typeName == "boolean":
			case rank >= 0 && rank < bestRank && typeName != "object":
				bestPath = path
				bestRank = rank
			case (typeName == "object" || typeName == "") && queue[i].depth < maxCursorDepth:
				queue = append(queue, container{path, property, queue[i].depth + 1})
			}
		}
	}
	return bestPath
}
