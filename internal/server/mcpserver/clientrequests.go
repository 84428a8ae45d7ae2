package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sendClientRequest sends an elicitation, sampling or roots request to the client of r, and waits for its response of type T.
func sendClientRequest[T mcp.InputResponse](ctx context.Context, r *trackedRun, request mcp.InputRequest) (T, error) {
	response, err := r.exchangeWithClient(ctx, request)
	typed, hasType := response.(T)
	if err == nil && !hasType {
		err = fmt.Errorf("the client answered with a %T", response)
	}
	return typed, err
}

func (r *trackedRun) exchangeWithClient(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
	if r.client.modern {
		return r.questions.awaitResponse(ctx, request, r.signalWaiters)
	}
	for {
		w, err := r.awaitWaiter(ctx)
		if err != nil {
			return nil, err
		}
		response, err := w.sendLegacyRequest(ctx, request)
		if err == nil || ctx.Err() != nil || r.hasWaiter(w) {
			return response, err
		}
		// The call ended before the request was written to its stream, so the next call carries it.
	}
}

// sendLegacyRequest sends request, which stays open after the call of w has yielded. The SDK selects the response
// stream by the values of the context, so the context derives from that of the call.
//
//nolint:staticcheck // Roots and sampling are deprecated, but servers use them.
func (w *waiter) sendLegacyRequest(requestCtx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(w.ctx))
	defer cancel()
	unregister := context.AfterFunc(requestCtx, cancel)
	defer unregister()
	client := w.call.client
	session := w.call.sdkSession
	switch params := request.(type) {
	case *mcp.ElicitParams:
		if !client.modern && client.supportsMode(params.Mode) {
			return session.Elicit(ctx, params)
		}
	case *mcp.CreateMessageWithToolsParams:
		if !client.modern && client.supportsSampling {
			return session.CreateMessageWithTools(ctx, params)
		}
	case *mcp.ListRootsParams:
		if !client.modern && client.supportsRoots {
			rootsCtx, cancelRoots := context.WithTimeout(ctx, listRootsTimeout)
			defer cancelRoots()
			return session.ListRoots(rootsCtx, params)
		}
	}
	return nil, errors.New("the client that waits for the run does not support this request")
}
