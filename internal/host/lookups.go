package host

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/run"
	"github.com/codemode/codemode/search"
)

// lookupOverhead is the size in bytes that each lookup counts for in a record, beside its input and answer.
const lookupOverhead = 128

// A workerPeer is the host's side of a run in a worker: the dispatcher takes its calls, and the execution its lookups.
type workerPeer struct {
	*bindings.Dispatcher
	execution *execution
}

// AppendTimeline implements worker.Peer.
func (p workerPeer) AppendTimeline(stream []byte) { p.execution.journalScope.AppendTimeline(stream) }

// Lookup answers a script's lookup, and keeps it in the record for a recording.
func (p workerPeer) Lookup(request run.LookupRequest) ([]byte, error) {
	e := p.execution
	answer, err := e.answerLookup(request)
	if request.Op == run.OpCheck && !isRefusal(request.Input, answer) {
		return answer, err
	}
	if request.Op == run.OpSessionLast {
		e.readLastRun = true
	}
	if request.Op == run.OpHas && string(answer) == "true" {
		return answer, nil
	}
	p.auditHiddenTools(request, answer)
	e.lookupBytes += len(request.Input) + len(answer) + lookupOverhead
	if e.lookupBytes <= int(e.host.limits.Result) {
		lookup := run.Lookup{LookupRequest: request, Answer: answer}
		if err != nil {
			lookup.Error = err.Error()
		}
		e.record.Lookups = append(e.record.Lookups, lookup)
	}
	return answer, err
}

func (e *execution) answerLookup(request run.LookupRequest) ([]byte, error) {
	switch request.Op {
	case run.OpSearch:
		return e.searchTools(request.Input)
	case run.OpCheck:
		return e.answerCheck(request.Input)
	case run.OpHas, run.OpNames:
		return e.lookUpNames(request)
	default:
		return e.scope.journal.ReadSession(request, e.scope.session.Lookup)
	}
}

// lookUpNames answers run.OpHas and run.OpNames.
func (e *execution) lookUpNames(request run.LookupRequest) ([]byte, error) {
	tools := e.scope.tools
	var path []string
	for name := range rawjson.Elements(request.Input) {
		path = append(path, rawjson.Text(name))
	}
	switch {
	case len(path) == 0:
		return rawjson.Strings(tools.Snapshot().Namespaces()), nil
	case request.Op == run.OpHas:
		return rawjson.Bool(tools.Has(e.ctx, path)), nil
	}
	snapshot, err := tools.Await(e.ctx, path[0])
	if err != nil {
		return nil, err
	}
	return rawjson.Strings(snapshot.Names(path[0])), nil
}

func (e *execution) searchTools(input []byte) ([]byte, error) {
	var query search.Query
	var batch struct {
		search.Query
		Queries []string `json:"query"`
	}
	options := json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	err := json.Unmarshal(input, &query, options)
	isBatch := err != nil
	if isBatch {
		err = json.Unmarshal(input, &batch, options)
	}
	if err != nil {
		return nil, fmt.Errorf("search takes {query?: string | string[], namespace?: string, limit?: number, offset?: number}, and got %s", truncate.Text(string(input), 200))
	}
	index := e.scope.tools.AwaitStartup(e.ctx).Index()
	usage := e.host.getSearchUsage(e.record.Caller)
	var found search.Result
	if isBatch {
		found, err = index.SearchAll(batch.Queries, batch.Query, usage)
	} else {
		found, err = index.SearchWithUsage(query, usage)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(found, jsontext.AllowInvalidUTF8(true))
}
