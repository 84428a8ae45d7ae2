package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/host"
)

// A Tool is a Go function that scripts call as tools.<Namespace>.<Name>. Make one with [Func].
type Tool struct {
	Namespace   string
	Name        string
	Description string

	// A tool that sets neither of these counts as a write that needs no approval.
	Destructive bool // with no rule for it, a person is asked first
	ReadOnly    bool // it has no side effect
	// Idempotent says that repeating a call has no further effect.
	Idempotent bool

	inputSchema, outputSchema json.RawMessage
	call                      func(context.Context, []byte) ([]byte, error)
	err                       error
}

// Func makes a tool of a function. In is a struct or a map. The JSON forms of In and Out, by the rules of encoding/json,
// give the tool's TypeScript signature, and `jsonschema` tags describe their fields.
// The function's context ends with the run; [SessionOf] reads the session from it.
func Func[In, Out any](namespace, name, description string, function func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Namespace: namespace, Name: name, Description: description}
	tool.inputSchema, tool.err = inferSchema[In]()
	tool.outputSchema, _ = inferSchema[Out]() // a result that has no schema is typed as unknown
	if kind := reflect.TypeFor[In]().Kind(); kind != reflect.Struct && kind != reflect.Map {
		tool.err = errors.New("its input must be a struct or a map")
	}
	tool.call = func(ctx context.Context, data []byte) ([]byte, error) {
		var input In
		if err := json.Unmarshal(data, &input); err != nil {
			return nil, err
		}
		output, err := function(ctx, input)
		if err != nil {
			return nil, err
		}
		return json.Marshal(output)
	}
	return tool
}

func (t *Tool) getEffect() catalog.Effect {
	switch {
	case t.Destructive:
		return catalog.Destructive
	case t.ReadOnly:
		return catalog.ReadOnly
	}
	return catalog.Additive
}

func inferSchema[T any]() (json.RawMessage, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

// SessionOf returns the session of the run that called a tool or a hook with ctx.
func SessionOf(ctx context.Context) Session {
	request, ok := host.RequestFromContext(ctx)
	if !ok {
		return Session{}
	}
	return Session{Caller: request.Caller, ID: request.Session}
}

// A ToolSet is the tools that Options.ToolsFor adds for some sessions.
// A server or namespace in it replaces the host's own of that name.
// Its servers use no stored login, so give them their credentials in Headers or Env.
type ToolSet struct {
	Servers []Server
	APIs    []API
	Tools   []Tool
}

func (s ToolSet) toHostOptions() (host.ToolSetOptions, error) {
	options := host.ToolSetOptions{Servers: s.Servers, APIs: s.APIs}
	for _, tool := range s.Tools {
		if tool.call == nil || tool.Name == "" {
			tool.err = errors.New("a tool needs a name, and must come from codemode.Func")
		}
		if tool.err != nil {
			return host.ToolSetOptions{}, fmt.Errorf("codemode: tool %s.%s: %w", tool.Namespace, tool.Name, tool.err)
		}
		options.Functions = append(options.Functions, host.Function{
			Namespace: tool.Namespace,
			Tool: catalog.Tool{
				Name: tool.Name, Description: tool.Description,
				Effect: tool.getEffect(), EffectOrigin: catalog.Declared, Idempotent: tool.Idempotent,
				InputSchema: tool.inputSchema, OutputSchema: tool.outputSchema,
			},
			Call: tool.call,
		})
	}
	return options, nil
}
