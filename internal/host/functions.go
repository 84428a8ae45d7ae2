package host

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/catalog"
)

// A Function is a tool that is implemented in Go.
type Function struct {
	Namespace string
	Tool      catalog.Tool
	// Call takes the input and returns the value, both as JSON.
	Call func(ctx context.Context, input []byte) ([]byte, error)
}

// A functionSource is the bindings.Source of Go functions.
type functionSource struct {
	bindings.InProcess
	servers []catalog.Server
	byName  map[[2]string]Function // by namespace and tool name
	log     *slog.Logger
}

func newFunctionSource(functions []Function, maxConcurrentCalls int, log *slog.Logger) (*functionSource, error) {
	s := &functionSource{byName: map[[2]string]Function{}, log: log}
	s.MaxConcurrentCalls = maxConcurrentCalls
	for _, function := range functions {
		name := [2]string{function.Namespace, function.Tool.Name}
		if _, duplicate := s.byName[name]; duplicate {
			return nil, fmt.Errorf("codemode: tool %s.%s: two tools have this name", name[0], name[1])
		}
		s.byName[name] = function
		index := slices.IndexFunc(s.servers, func(server catalog.Server) bool { return server.Name == function.Namespace })
		if index < 0 {
			index = len(s.servers)
			s.servers = append(s.servers, catalog.Server{Name: function.Namespace, IsInProcess: true})
		}
		s.servers[index].Tools = append(s.servers[index].Tools, function.Tool)
	}
	return s, nil
}

// Servers implements bindings.Source.
func (s *functionSource) Servers() []catalog.Server { return s.servers }

// Start implements bindings.Source.
func (s *functionSource) Start(invocations ...*bindings.Invocation) { s.Go(s.invoke, invocations...) }

func (s *functionSource) invoke(invocation *bindings.Invocation) bindings.Result {
	value, err := s.callFunction(invocation)
	return bindings.Result{Value: value, Err: err, IsToolError: err != nil}
}

func (s *functionSource) callFunction(invocation *bindings.Invocation) (value []byte, err error) {
	defer recoverToError(s.log, &err)
	return s.byName[[2]string{invocation.Server, invocation.Tool}].Call(invocation.Context, invocation.Input)
}
