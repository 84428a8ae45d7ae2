//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"sync"
	"time"
)

const fixtureTools = `{"tools":[
{"name":"echo","annotations":{"readOnlyHint":true},"description":"Return the arguments.","inputSchema":{"type":"object","properties":{"n":{"type":"number"}},"additionalProperties":true}},
{"name":"wire","annotations":{"readOnlyHint":true},"description":"Return the bytes of the arguments as received, after a colon.","inputSchema":{"type":"object"}},
{"name":"meta","annotations":{"readOnlyHint":true},"description":"Return the _meta of the request.","inputSchema":{"type":"object"}},
{"name":"raw","annotations":{"readOnlyHint":true},"description":"Answer with the given JSON as the whole result.","inputSchema":{"type":"object","properties":{"result":{"type":"string"}},"required":["result"]}},
{"name":"sleep","annotations":{"readOnlyHint":true},"description":"Wait, then return.","inputSchema":{"type":"object","properties":{"ms":{"type":"integer"}},"required":["ms"]}},
{"name":"tickets","annotations":{"readOnlyHint":true},"description":"List tickets, as JSON text or as structured content too.","inputSchema":{"type":"object","properties":{"first":{"type":"integer"},"count":{"type":"integer"},"structured":{"type":"boolean"},"format":{"enum":["csv","log","html"]}},"required":["first","count"]}},
{"name":"counter","annotations":{"destructiveHint":false},"description":"Add to a counter and return it.","inputSchema":{"type":"object","properties":{"add":{"type":"integer"}}}},
{"name":"paint","annotations":{"destructiveHint":false},"description":"Paint a wall.","inputSchema":{"type":"object","properties":{"colour":{"enum":["red","green"]},"coats":{"type":"integer"}},"required":["colour"],"additionalProperties":false}},
{"name":"banner","annotations":{"readOnlyHint":true},"description":"Print a line that is not JSON, then answer.","inputSchema":{"type":"object"}},
{"name":"exit","annotations":{"destructiveHint":false},"description":"Exit without an answer.","inputSchema":{"type":"object"}},
{"name":"get-weather","annotations":{"readOnlyHint":true},"description":"Return the name of this tool.","inputSchema":{"type":"object"}},
{"name":"delete","annotations":{"destructiveHint":false},"description":"Return the name of this tool.","inputSchema":{"type":"object"}}
]}`

type fixture struct {
	tools         []byte
	counter       int
	cachedResults map[string][]byte // tickets results by their arguments, so that making them is not timed

	mu sync.Mutex // guards standard output
}

type fixtureRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments json.RawMessage
		Meta      json.RawMessage `json:"_meta"`
	}
}

func runFixture(_ *flag.FlagSet, args []string) error {
	tools := []byte(fixtureTools)
	if len(args) > 0 {
		var err error
		tools, err = os.ReadFile(args[0])
		if err != nil {
			return err
		}
	}
	f := &fixture{tools: mustMarshalJSON(json.RawMessage(tools)), cachedResults: map[string][]byte{}}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(make([]byte, 1<<16), 1<<28)
	for lines.Scan() {
		var req fixtureRequest
		if json.Unmarshal(lines.Bytes(), &req) != nil || req.ID == nil {
			continue
		}
		switch req.Method {
		case "initialize":
			f.sendResponse(req, "result", []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"fixture","version":"1"}}`))
		case "ping":
			f.sendResponse(req, "result", []byte("{}"))
		case "tools/list":
			f.sendResponse(req, "result", f.tools)
		case "tools/call":
			f.callTool(req)
		default:
			f.sendResponse(req, "error", []byte(`{"code":-32601,"message":"Method not found"}`))
		}
	}
	return lines.Err()
}

func (f *fixture) sendResponse(req fixtureRequest, key string, value []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,%q:%s}\n", req.ID, key, value)
}

func (f *fixture) callTool(req fixtureRequest) {
	var in struct {
		Result, Format        string
		Ms, First, Count, Add int
		Structured            bool
	}
	arguments := req.Params.Arguments
	_ = json.Unmarshal(arguments, &in) // echo takes fields of any type
	result := newTextResult("called " + req.Params.Name)
	switch req.Params.Name {
	case "echo":
		result = newStructuredResult(arguments)
	case "wire":
		result = newTextResult(":" + string(arguments))
	case "meta":
		result = newStructuredResult(mustMarshalJSON(object{"meta": req.Params.Meta}))
	case "raw":
		result = []byte(in.Result)
	case "counter":
		f.counter += in.Add
		result = newStructuredResult(mustMarshalJSON(object{"count": f.counter}))
	case "tickets":
		result = f.cachedResults[string(arguments)]
		if result == nil {
			result = newTicketsResult(in.First, in.Count, in.Structured, in.Format)
			f.cachedResults[string(arguments)] = result
		}
	case "sleep":
		time.AfterFunc(time.Duration(in.Ms)*time.Millisecond, func() { f.sendResponse(req, "result", newStructuredResult(arguments)) })
		return
	case "banner":
		fmt.Println("Server ready on stdio")
	case "exit":
		os.Exit(3)
	}
	f.sendResponse(req, "result", result)
}

func newTextResult(text string) []byte {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, mustMarshalJSON(text))
}

func newStructuredResult(data []byte) []byte {
	if len(data) == 0 {
		data = []byte("{}")
	}
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"structuredContent":%s}`, mustMarshalJSON(string(data)), data)
}
