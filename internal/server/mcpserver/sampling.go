package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// forwardSampling is the run.Request.Sample of r.
//
//nolint:staticcheck // Sampling is deprecated, but servers use it.
func (s *Server) forwardSampling(ctx context.Context, r *trackedRun, encodedParams json.RawMessage) (json.RawMessage, error) {
	var params mcp.CreateMessageWithToolsParams
	if err := jsonv1.Unmarshal(encodedParams, &params); err != nil {
		return nil, fmt.Errorf("the request is malformed: %w", err)
	}
	params.Meta = nil          // Its task id and progress token belong to the server's connection.
	params.IncludeContext = "" // To the client, "thisServer" means codemode, and so the results of every server.
	ctx, cancel := s.WithShutdown(ctx)
	defer cancel()
	result, err := sendClientRequest[*mcp.CreateMessageWithToolsResult](ctx, r, &params)
	if err != nil {
		return nil, err
	}
	return jsonv1.Marshal(result)
}
