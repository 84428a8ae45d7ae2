package mcpserver

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/codemode/codemode/bindings/policy"
)

// rolesHeader passes the roles of a request's token through the SDK. In a legacy session, the SDK gives each handler
// the context values of the initialize request, whose token may have had other roles.
const rolesHeader = "Codemode-Roles"

// setRolesHeader sets rolesHeader from the context of r, and so discards any value that the client has sent.
func setRolesHeader(r *http.Request) {
	r.Header = r.Header.Clone()
	r.Header[rolesHeader] = policy.RolesFromContext(r.Context())
}

// restoreRoles is SDK middleware that moves the roles of rolesHeader to the context.
func restoreRoles(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		var roles []string
		if extra := request.GetExtra(); extra != nil {
			roles = extra.Header[rolesHeader]
		}
		return next(policy.WithRoles(ctx, roles), method, request)
	}
}
