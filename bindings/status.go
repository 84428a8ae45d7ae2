package bindings

import "time"

// A State is the connection state of a server.
type State string

// The states.
const (
	Idle       State = "idle" // its tools are known, and it starts when a call needs it
	Starting   State = "starting"
	Connected  State = "connected"
	Failed     State = "failed"
	NeedsLogin State = "needs login"
	Disabled   State = "disabled" // its configuration is unusable
)

// A Status describes one server. It holds no secret, but Error and Stderr hold the server's own text.
type Status struct {
	Name     string `json:"name"`
	State    State  `json:"state"`
	Protocol string `json:"protocol,omitempty"`
	Tools    int    `json:"tools"` // the count of its own tools, without those generated for resources and prompts
	// ToolsThatAsk counts the tools that need approval in codemode serve. Only codemode status sets it.
	ToolsThatAsk *int      `json:"toolsThatAsk,omitzero"`
	Instances    int       `json:"instances"`
	InFlight     int       `json:"inFlight"`
	Started      time.Time `json:"started,omitzero"`    // when it was last started
	StartupMS    float64   `json:"startupMs,omitempty"` // how long that took
	Error        string    `json:"error,omitempty"`
	Stderr       string    `json:"stderr,omitempty"`   // the end of its standard error, when it failed
	Warnings     []string  `json:"warnings,omitempty"` // such as the operations of an API that are not callable
	// OperatorStderr is the end of its standard error, also while it runs. It may hold any caller's data.
	OperatorStderr string `json:"-"`
	Err            error  `json:"-"` // Error, for errors.Is
}
