package catalog

import (
	"encoding/json"
	"errors"

	"github.com/codemode/codemode/internal/rawjson"
)

// A Tool is one tool as its server lists it.
type Tool struct {
	Name         string
	Title        string
	Description  string
	InputSchema  json.RawMessage // the server's original bytes, which preserves key order
	OutputSchema json.RawMessage // may be nil
	WrapsResult  bool            // the tool marks its structured content as a {result: value} wrapper

	Effect           Effect
	EffectOrigin     EffectOrigin
	Idempotent       bool // repeating a call has no further effect
	RequiresApproval bool // the server wants a person to approve each call, whatever its effect

	// These are set for an operation of a REST API.
	Endpoint string   `json:",omitzero"` // the method and the path, such as "GET /pets/{id}"
	Tags     []string `json:",omitzero"`
}

// A Server is one source of tools.
type Server struct {
	Name              string
	Instructions      string
	Tools             []Tool
	UnavailableReason string   // the reason why the tools are unavailable, such as "still starting"; empty if they are available
	Identity          string   // distinguishes servers configured under the same name; for example, a hash of the command or URL
	Direct            []string // the tools that are also listed beside execute
	IsInProcess       bool     // its tools are Go functions or saved scripts, and it has no entry in the configuration
	ListMayChange     bool     // it declares that its tools can change while it runs
	SkipValidation    bool     // its input schemas are known to be wrong
	Concurrency       Concurrency

	// LocateResource, if set, names what a call with input writes to. Concurrency.Writes then applies to each resource.
	LocateResource func(tool string, input []byte) string
}

// Concurrency bounds the calls that one run has in flight to a server. Zero means no bound.
type Concurrency struct {
	Reads  int
	Writes int // 1 makes the writes go one at a time, in the script's order
}

// An Entry is a tool together with its server and its path in a Catalog.
type Entry struct {
	Tool
	Server    string // the server's name in the configuration
	Identity  string // the server's Identity
	Namespace string // the server's property name in the tools object
	Path      string // the expression that refers to the tool, such as tools.fx.echo

	key string // the tool's name in Path
}

// ParseTool parses one element of a tools/list result. A field of the wrong type is ignored; the only error is a
// missing name. The schemas in the result are subslices of raw.
func ParseTool(raw []byte) (Tool, error) {
	var tool Tool
	var annotations []byte
	for key, value := range rawjson.Members(raw) {
		switch string(key) {
		case "name":
			tool.Name = rawjson.Text(value)
		case "title":
			tool.Title = rawjson.Text(value)
		case "description":
			tool.Description = rawjson.Text(value)
		case "inputSchema":
			tool.InputSchema = objectOrNil(value)
		case "outputSchema":
			tool.OutputSchema = objectOrNil(value)
		case "_meta":
			tool.RequiresApproval = getHint(value, "anthropic/requiresUserInteraction") == hintTrue
		case "annotations":
			annotations = value
		}
	}
	if tool.Name == "" {
		return Tool{}, errors.New("a tool must be an object with a name")
	}
	if tool.Title == "" {
		tool.Title = rawjson.Text(rawjson.Get(annotations, "title"))
	}
	tool.setEffect(annotations)
	tool.WrapsResult = HasResultWrapper(tool.OutputSchema)
	return tool, nil
}

// HasResultWrapper reports whether an output schema has FastMCP's marker for a result that is wrapped as {result: value}.
func HasResultWrapper(schema []byte) bool {
	return string(rawjson.Get(schema, "x-fastmcp-wrap-result")) == "true"
}

func objectOrNil(value []byte) []byte {
	if value[0] != '{' {
		return nil
	}
	return value
}
