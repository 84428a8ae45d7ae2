// Package approval lets the owner of a codemode process answer its approval prompts from another terminal.
//
// A Broker (broker.go) offers the pending prompts over HTTP on a Unix socket, in a directory that only the owner can
// open (directory.go). client.go is the other end, which `codemode approve` uses.
package approval

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode/run"
)

const (
	socketSuffix  = ".sock"
	maxAnswerSize = 1 << 10
	headerTimeout = 10 * time.Second
)

// A Prompt is a pending approval.
type Prompt struct {
	ID         int              `json:"id"`
	Run        string           `json:"run"` // the run that the client started
	Caller     string           `json:"caller"`
	Server     string           `json:"server"`
	Tool       string           `json:"tool"`
	Inputs     []jsontext.Value `json:"inputs"`
	Reason     string           `json:"reason"`
	ConfigPath string           `json:"configPath"` // the file of the process's rules; may be empty

	socketPath string
}

type pendingPrompt struct {
	Prompt
	decision chan run.Decision // has capacity 1
}

// A Broker holds the pending prompts of one process. It opens its socket for the first one.
type Broker struct {
	directory  string
	configPath string

	mu      sync.Mutex
	server  *http.Server
	served  sync.WaitGroup
	closed  bool
	lastID  int
	pending []*pendingPrompt
}

// NewBroker returns a Broker that will listen in directory. configPath is where `codemode approve` may save a rule.
func NewBroker(directory, configPath string) *Broker {
	return &Broker{directory: directory, configPath: configPath}
}

// Offer lists question, an approval of the run runID, until withdraw is called. The decision is for all its inputs.
func (b *Broker) Offer(runID string, question run.Question) (decision <-chan run.Decision, withdraw func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.startListening(); err != nil {
		return nil, nil, fmt.Errorf("opening the socket for codemode approve: %w", err)
	}
	b.lastID++
	prompt := &pendingPrompt{decision: make(chan run.Decision, 1), Prompt: Prompt{
		ID: b.lastID, Run: runID, Caller: question.Caller, Server: question.Server, Tool: question.Tool, Reason: question.Reason, ConfigPath: b.configPath,
	}}
	for _, input := range question.Inputs {
		prompt.Inputs = append(prompt.Inputs, jsontext.Value(input))
	}
	b.pending = append(b.pending, prompt)
	return prompt.decision, func() { b.removePrompt(prompt.ID) }, nil
}

// startListening requires b.mu.
func (b *Broker) startListening() error {
	if b.closed {
		return run.ErrClosed
	}
	if b.server != nil {
		return nil
	}
	if err := os.MkdirAll(b.directory, 0o700); err != nil {
		return err
	}
	if err := checkDirectory(b.directory); err != nil {
		return err
	}
	// Processes in different containers can share a directory and a process id, so the name is random.
	listener, err := net.Listen("unix", filepath.Join(b.directory, strings.TrimPrefix(run.NewID(), "run_")+socketSuffix))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prompts", b.servePrompts)
	routes.HandleFunc("POST /prompts/{id}", b.serveAnswer)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: headerTimeout}
	b.server = server
	b.served.Go(func() { _ = server.Serve(listener) }) // it ends with Close, and removes the socket
	return nil
}

// removePrompt returns the prompt, or nil if it is no longer pending.
func (b *Broker) removePrompt(id int) *pendingPrompt {
	b.mu.Lock()
	defer b.mu.Unlock()
	index := slices.IndexFunc(b.pending, func(prompt *pendingPrompt) bool { return prompt.ID == id })
	if index < 0 {
		return nil
	}
	prompt := b.pending[index]
	b.pending = slices.Delete(b.pending, index, index+1)
	return prompt
}

func (b *Broker) servePrompts(w http.ResponseWriter, _ *http.Request) {
	b.mu.Lock()
	prompts := make([]Prompt, len(b.pending))
	for i, prompt := range b.pending {
		prompts[i] = prompt.Prompt
	}
	b.mu.Unlock()
	_ = json.MarshalWrite(w, prompts, getJSONOptions()) // the client reports an incomplete response
}

func (b *Broker) serveAnswer(w http.ResponseWriter, r *http.Request) {
	decision, err := io.ReadAll(io.LimitReader(r.Body, maxAnswerSize))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	id, _ := strconv.Atoi(r.PathValue("id"))
	prompt := b.removePrompt(id)
	if prompt == nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	prompt.decision <- run.Decision(decision)
}

// Close closes and removes the socket.
func (b *Broker) Close() {
	b.mu.Lock()
	b.closed = true
	server := b.server
	b.mu.Unlock()
	if server != nil {
		_ = server.Close() // only closing the listener can fail
	}
	b.served.Wait()
}

// getJSONOptions passes a script's inputs on unchanged, however unusual their JSON is.
func getJSONOptions() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
}
