// Package testserver is an MCP server for tests, run by starting the test binary again.
//
// testserver.go starts it and implements the protocol without the SDK, so that it can violate it. tools.go has the standard tools,
// tickets.go their sample data, and faults.go the fault injection tools. sdk.go is a second server, built on the SDK,
// for protocol 2026-07-28 and HTTP, and authserver.go puts an endpoint behind OAuth.
//
// Its flags:
//
//	-tools FILE     list the tools/list result in FILE, read anew for each request, in place of the standard tools
//	-faults         list the tools of faults.go too
//	-page N         list N tools on a page
//	-loop           give the same cursor on every page
//	-probe HOW      respond to server/discover with: error (the default), ignore, hang, exit or null
//	-delay TIME     wait before reading any input
//	-fail TEXT      print TEXT on standard error and exit
//	-starts FILE    add a line with the process id to FILE on each start
//	-stubborn       ignore SIGTERM and the end of input
//	-sdk            run the server of sdk.go
//	-visit URL      request URL, follow its redirects like a browser, and exit
package testserver

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/codemode/codemode/bindings/upstream"
)

const commandName = "testserver"

// Main serves and exits if this process was started as the server: through Config, or under the name "testserver".
// Otherwise it returns at once. Call it first in TestMain, or give it to testscript as the command "testserver".
func Main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == commandName {
		args = args[1:]
	} else if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") != commandName {
		return
	}
	if err := serve(args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Config returns the configuration of a server that runs with these flags.
func Config(name string, flags ...string) upstream.Config {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return upstream.Config{
		Name: name, Command: self, Args: append([]string{commandName}, flags...),
		Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}, // the race detector would add a second to each exit
	}
}

type server struct {
	toolsFile, probe string
	faults, loop     bool
	pageSize         int

	counter             int
	payloads            map[string][]byte // tickets results by their arguments, so that making them is not timed
	addedTools          []json.RawMessage // tools
	cancelledCount      int
	pendingElicitations map[string]request // calls by the id of their pending elicitation request

	mu sync.Mutex // guards standard output
}

type request struct {
	ID     json.RawMessage
	Method string
	Result json.RawMessage
	Params struct {
		Name      string
		Cursor    string
		Arguments json.RawMessage
		Meta      json.RawMessage `json:"_meta"`
	}
}

func serve(args []string) error {
	s := &server{payloads: map[string][]byte{}, pendingElicitations: map[string]request{}}
	flags := flag.NewFlagSet(commandName, flag.ContinueOnError)
	flags.StringVar(&s.toolsFile, "tools", "", "")
	flags.StringVar(&s.probe, "probe", "error", "")
	flags.BoolVar(&s.faults, "faults", false, "")
	flags.BoolVar(&s.loop, "loop", false, "")
	flags.IntVar(&s.pageSize, "page", 0, "")
	delay := flags.Duration("delay", 0, "")
	failure := flags.String("fail", "", "")
	starts := flags.String("starts", "", "")
	stubborn := flags.Bool("stubborn", false, "")
	sdk := flags.Bool("sdk", false, "")
	visit := flags.String("visit", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *visit != "" {
		response, err := http.Get(*visit)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	if *stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
		defer time.Sleep(time.Minute)
	}
	if *starts != "" {
		file, err := os.OpenFile(*starts, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		fmt.Fprintln(file, os.Getpid())
		file.Close()
	}
	time.Sleep(*delay)
	if *failure != "" {
		return fmt.Errorf("%s", *failure)
	}
	if *sdk {
		return serveSDK()
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(make([]byte, 1<<16), 1<<28)
	for lines.Scan() {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) == nil {
			s.handleRequest(r)
		}
	}
	return lines.Err()
}

func (s *server) handleRequest(r request) {
	const notFound = `{"code":-32601,"message":"Method not found"}`
	switch {
	case r.Method == "notifications/cancelled":
		s.cancelledCount++
	case r.ID == nil:
	case r.Method == "":
		s.sendResult(s.pendingElicitations[string(r.ID)], newStructuredResult(r.Result))
	case r.Method == "initialize":
		s.sendResult(r, []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"testserver","version":"1"}}`))
	case r.Method == "ping":
		s.sendResult(r, []byte("{}"))
	case r.Method == "tools/list":
		s.listTools(r)
	case r.Method == "tools/call":
		s.callTool(r)
	case r.Method != "server/discover" || s.probe == "error":
		s.sendMessage(`"id":%s,"error":%s`, r.ID, notFound)
	case s.probe == "null":
		s.sendMessage(`"id":null,"error":%s`, notFound)
	case s.probe == "hang":
		time.Sleep(time.Minute)
	case s.probe == "exit":
		os.Exit(1)
	}
}

func (s *server) listTools(r request) {
	var list, faults struct {
		Tools []json.RawMessage `json:"tools"`
		Next  string            `json:"nextCursor,omitempty"`
	}
	data := []byte(standardTools)
	if s.toolsFile != "" {
		data, _ = os.ReadFile(s.toolsFile)
	}
	if err := json.Unmarshal(data, &list); err != nil {
		s.sendMessage(`"id":%s,"error":{"code":-32603,"message":%s}`, r.ID, mustMarshalJSON(err.Error()))
		return
	}
	if s.faults {
		_ = json.Unmarshal([]byte(faultTools), &faults)
	}
	list.Tools = append(append(list.Tools, faults.Tools...), s.addedTools...)
	if first, _ := strconv.Atoi(r.Params.Cursor); s.pageSize > 0 {
		list.Tools = list.Tools[first:]
		if len(list.Tools) > s.pageSize {
			list.Tools = list.Tools[:s.pageSize]
			list.Next = strconv.Itoa(first + s.pageSize)
		}
	}
	if s.loop {
		list.Next = "0"
	}
	s.sendResult(r, mustMarshalJSON(list))
}

func (s *server) sendResult(r request, result []byte) {
	s.sendMessage(`"id":%s,"result":%s`, r.ID, result)
}

func (s *server) sendMessage(members string, values ...any) {
	s.writeOutput(`{"jsonrpc":"2.0",`+members+"}\n", values...)
}

func (s *server) writeOutput(format string, values ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Printf(format, values...)
}
