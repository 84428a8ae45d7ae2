package testserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

const standardTools = `{"tools":[
{"name":"echo","annotations":{"readOnlyHint":true},"description":"Return the arguments.","inputSchema":{"type":"object","properties":{"n":{"type":"number"}},"additionalProperties":true}},
{"name":"wire","annotations":{"readOnlyHint":true},"description":"Return the bytes of the arguments as received, after a colon.","inputSchema":{"type":"object"}},
{"name":"meta","annotations":{"readOnlyHint":true},"description":"Return the _meta of the request.","inputSchema":{"type":"object"}},
{"name":"raw","annotations":{"readOnlyHint":true},"description":"Answer with the given JSON as the whole result.","inputSchema":{"type":"object","properties":{"result":{"type":"string"}},"required":["result"]}},
{"name":"sleep","annotations":{"readOnlyHint":true},"description":"Wait, then return.","inputSchema":{"type":"object","properties":{"ms":{"type":"integer"}},"required":["ms"]}},
{"name":"tickets","annotations":{"readOnlyHint":true},"description":"List tickets, as JSON text or as structured content too.","inputSchema":{"type":"object","properties":{"first":{"type":"integer"},"count":{"type":"integer"},"structured":{"type":"boolean"}},"required":["first","count"]}},
{"name":"counter","annotations":{"destructiveHint":false},"description":"Add to a counter and return it.","inputSchema":{"type":"object","properties":{"add":{"type":"integer"}}}},
{"name":"paint","annotations":{"destructiveHint":false},"description":"Paint a wall.","inputSchema":{"type":"object","properties":{"colour":{"enum":["red","green"]},"coats":{"type":"integer"}},"required":["colour"],"additionalProperties":false}},
{"name":"banner","annotations":{"readOnlyHint":true},"description":"Print a line that is not JSON, then answer.","inputSchema":{"type":"object"}},
{"name":"exit","annotations":{"destructiveHint":false},"description":"Exit without an answer.","inputSchema":{"type":"object"}},
{"name":"get-weather","annotations":{"readOnlyHint":true},"description":"Return the name of this tool.","inputSchema":{"type":"object"}},
{"name":"delete","annotations":{"destructiveHint":false},"description":"Return the name of this tool.","inputSchema":{"type":"object"}}
]}`

type object = map[string]any

func (s *server) callTool(r request) {
	var in struct {
		Result                string
		Ms, First, Count, Add int
		Structured            bool
	}
	arguments := r.Params.Arguments
	_ = json.Unmarshal(arguments, &in) // echo takes fields of any type
	result := newTextResult("called " + r.Params.Name)
	switch r.Params.Name {
	case "echo":
		result = newStructuredResult(arguments)
	case "wire":
		result = newTextResult(":" + string(arguments))
	case "meta":
		result = newStructuredResult(mustMarshalJSON(object{"meta": r.Params.Meta}))
	case "raw":
		result = []byte(in.Result)
	case "counter":
		s.counter += in.Add
		result = newStructuredResult(mustMarshalJSON(object{"count": s.counter}))
	case "tickets":
		result = s.payloads[string(arguments)]
		if result == nil {
			result = newTicketsResult(in.First, in.Count, in.Structured)
			s.payloads[string(arguments)] = result
		}
	case "sleep":
		time.AfterFunc(time.Duration(in.Ms)*time.Millisecond, func() { s.sendResult(r, newStructuredResult(arguments)) })
		return
	case "banner":
		s.writeOutput("Server ready on stdio\n")
	case "exit":
		os.Exit(3)
	default:
		if s.faults && s.callFaultTool(r) {
			return
		}
	}
	s.sendResult(r, result)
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

func mustMarshalJSON(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(buffer.Bytes())
}
