package testserver

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const faultTools = `{"tools":[
{"name":"about","annotations":{"readOnlyHint":true},"description":"Return the process id, the working directory and how many calls were cancelled.","inputSchema":{"type":"object"}},
{"name":"env","annotations":{"readOnlyHint":true},"description":"Return the variable that text names.","inputSchema":{"type":"object"}},
{"name":"error","annotations":{"readOnlyHint":true},"description":"Answer with a JSON-RPC error that says text.","inputSchema":{"type":"object"}},
{"name":"print","annotations":{"readOnlyHint":true},"description":"Write text to standard output, with ID standing for the request's id, and do not answer.","inputSchema":{"type":"object"}},
{"name":"crash","annotations":{"destructiveHint":false},"description":"Write text to standard error, and exit.","inputSchema":{"type":"object"}},
{"name":"freeze","annotations":{"readOnlyHint":true},"description":"Stop reading and answering for ms.","inputSchema":{"type":"object"}},
{"name":"flood","annotations":{"readOnlyHint":true},"description":"Write count non-protocol lines and notifications, then answer.","inputSchema":{"type":"object"}},
{"name":"large","annotations":{"readOnlyHint":true},"description":"Return a text of count bytes, with the id last if last is set.","inputSchema":{"type":"object"}},
{"name":"spawn","annotations":{"destructiveHint":false},"description":"Start a stubborn child that shares standard output, and return its process id.","inputSchema":{"type":"object"}},
{"name":"progress","annotations":{"readOnlyHint":true},"description":"Report count steps, then answer.","inputSchema":{"type":"object"}},
{"name":"ask","annotations":{"readOnlyHint":true},"description":"After ms, ask the user text and return the answer.","inputSchema":{"type":"object"}},
{"name":"learn","annotations":{"destructiveHint":false},"description":"Add a tool named text, and announce it.","inputSchema":{"type":"object"}},
{"name":"wipe","description":"Return the name of this tool.","inputSchema":{"type":"object"},"annotations":{"destructiveHint":true}}
]}`

// callFaultTool handles a call of a fault injection tool, and reports whether no further response is needed.
func (s *server) callFaultTool(r request) bool {
	var in struct {
		Text      string
		Ms, Count int
		Last      bool
	}
	_ = json.Unmarshal(r.Params.Arguments, &in)
	delay := time.Duration(in.Ms) * time.Millisecond
	switch r.Params.Name {
	case "about":
		dir, _ := os.Getwd()
		s.sendResult(r, newStructuredResult(mustMarshalJSON(object{"pid": os.Getpid(), "dir": dir, "cancelled": s.cancelledCount})))
	case "env":
		s.sendResult(r, newTextResult(os.Getenv(in.Text)))
	case "error":
		s.sendMessage(`"id":%s,"error":{"code":-32000,"message":%s}`, r.ID, mustMarshalJSON(in.Text))
	case "print":
		s.writeOutput("%s", strings.ReplaceAll(in.Text, "ID", string(r.ID)))
	case "crash":
		fmt.Fprintln(os.Stderr, in.Text)
		os.Exit(3)
	case "large":
		if result := newTextResult(strings.Repeat("x", in.Count)); in.Last {
			s.writeOutput(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, r.ID)
		} else {
			s.sendResult(r, result)
		}
	case "spawn":
		config := Config("", "-stubborn")
		child := exec.Command(config.Command, config.Args...)
		child.Stdout = os.Stdout
		child.Stderr = os.Stderr
		if err := child.Start(); err != nil {
			panic(err)
		}
		s.sendResult(r, newStructuredResult(mustMarshalJSON(object{"pid": child.Process.Pid})))
	case "ask":
		id := fmt.Sprintf(`"question %s"`, r.ID)
		s.pendingElicitations[id] = r
		time.AfterFunc(delay, func() {
			s.sendMessage(`"id":%s,"method":"elicitation/create","params":{"message":%s,"requestedSchema":%s}`, id, mustMarshalJSON(in.Text), elicitationSchema)
		})
	case "freeze":
		time.Sleep(delay)
		return false
	case "flood":
		noise := strings.Repeat("noise\n"+`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"noise"}}`+"\n", in.Count)
		s.writeOutput("%s", noise)
		fmt.Fprint(os.Stderr, noise)
		return false
	case "progress":
		var meta struct{ ProgressToken json.RawMessage }
		_ = json.Unmarshal(r.Params.Meta, &meta)
		for step := 1; step <= in.Count && meta.ProgressToken != nil; step++ {
			s.sendMessage(`"method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":%d,"message":"step %[2]d"}`, meta.ProgressToken, step, in.Count)
		}
		return false
	case "learn":
		s.addedTools = append(s.addedTools, mustMarshalJSON(object{"name": in.Text, "inputSchema": object{"type": "object"}}))
		s.sendMessage(`"method":"notifications/tools/list_changed"`)
		return false
	default:
		return false
	}
	return true
}

const elicitationSchema = `{"type":"object","properties":{"name":{"type":"string"},"colour":{"type":"string","default":"red"}}}`
