// Package demo holds two small MCP servers with generated data, and a script that joins them.
package demo

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Script finds the deploys after which a service began to fail.
//
//go:embed script.ts
var Script string

// Servers names the bundled servers.
var Servers = []string{"releases", "metrics"}

var services = []string{"accounts", "billing", "checkout", "inventory", "search", "shipping"}

const hoursInWeek = 7 * 24

type deploy struct {
	Service     string `json:"service"`
	Version     string `json:"version"`
	Environment string `json:"environment"`
	Commit      string `json:"commit"`
	At          string `json:"at"`

	hour   int
	faulty bool
}

type hour struct {
	Start     string `json:"start"`
	Requests  int    `json:"requests"`
	Errors    int    `json:"errors"`
	LatencyMs int    `json:"p95_latency_ms"`
}

type deploysInput struct {
	Environment string `json:"environment,omitempty" jsonschema:"production or staging; both if left out"`
}

type deploysOutput struct {
	Deploys []deploy `json:"deploys"`
}

type ratesInput struct {
	Service string `json:"service"`
}

type ratesOutput struct {
	Hours []hour `json:"hours"`
}

// Serve runs the named server on standard input and output.
func Serve(ctx context.Context, name string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	switch name {
	case "releases":
		mcp.AddTool(server, &mcp.Tool{Name: "list_deploys", Description: "List this week's deploys.", Annotations: readOnly, OutputSchema: inferListSchema[deploysOutput]()}, listDeploys)
	case "metrics":
		mcp.AddTool(server, &mcp.Tool{Name: "error_rates", Description: "Get a service's requests and errors for each hour of this week.", Annotations: readOnly, OutputSchema: inferListSchema[ratesOutput]()}, getErrorRates)
	default:
		return fmt.Errorf("the demo servers are %v, not %q", Servers, name)
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}

// inferListSchema returns the schema of T, a struct of slices, with each property a non-nullable array.
func inferListSchema[T any]() *jsonschema.Schema {
	schema, _ := jsonschema.For[T](nil)
	for _, list := range schema.Properties {
		list.Type = "array"
		list.Types = nil
	}
	return schema
}

func listDeploys(_ context.Context, _ *mcp.CallToolRequest, in deploysInput) (*mcp.CallToolResult, deploysOutput, error) {
	isOtherEnvironment := func(d deploy) bool { return in.Environment != "" && d.Environment != in.Environment }
	return nil, deploysOutput{slices.DeleteFunc(generateDeploys(), isOtherEnvironment)}, nil
}

func getErrorRates(_ context.Context, _ *mcp.CallToolRequest, in ratesInput) (*mcp.CallToolResult, ratesOutput, error) {
	index := slices.Index(services, in.Service)
	if index < 0 {
		return nil, ratesOutput{}, fmt.Errorf("there is no service %q; there are %v", in.Service, services)
	}
	random := rand.New(rand.NewPCG(2, uint64(index)))
	all := generateDeploys()
	hours := make([]hour, hoursInWeek)
	for h := range hours {
		rate := 0.002 + 0.002*random.Float64()
		if slices.ContainsFunc(all, func(d deploy) bool { return d.Service == in.Service && d.faulty && h >= d.hour && h < d.hour+5 }) {
			rate += 0.02 + 0.04*random.Float64()
		}
		requests := 20_000 + random.IntN(30_000)
		hours[h] = hour{Start: formatHour(h), Requests: requests, Errors: int(rate * float64(requests)), LatencyMs: 80 + random.IntN(120)}
	}
	return nil, ratesOutput{hours}, nil
}

// generateDeploys returns a deterministic week of deploys: one per day, service and environment, a few of them faulty.
func generateDeploys() (all []deploy) {
	random := rand.New(rand.NewPCG(1, 1))
	for day := range 7 {
		for _, service := range services {
			d := deploy{Service: service, Version: fmt.Sprintf("v2.%d.0", day+1), Environment: "staging", hour: day*24 + 8 + random.IntN(4)}
			d.Commit = fmt.Sprintf("%016x", random.Uint64())
			d.At = formatHour(d.hour)
			all = append(all, d)
			d.Environment = "production"
			d.hour += 4
			d.faulty = random.IntN(14) == 0
			d.At = formatHour(d.hour)
			all = append(all, d)
		}
	}
	return all
}

func formatHour(hour int) string {
	return time.Date(2026, time.March, 2, hour, 0, 0, 0, time.UTC).Format(time.RFC3339)
}
