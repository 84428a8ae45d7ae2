package bindings

import (
	"context"
	"fmt"
	"strings"
)

// maxNamespacesListed bounds the namespaces that an error lists when no name is similar.
const maxNamespacesListed = 20

// Has reports whether path, a namespace or a namespace and a tool, may exist. A server that has not listed its tools may have any tool.
func (r *Registry) Has(ctx context.Context, path []string) bool {
	snapshot := r.Snapshot()
	server, ok := snapshot.Server(path[0])
	if !ok || len(path) == 1 || server.UnavailableReason != "" || snapshot.Lookup(path[0], path[1]) != nil {
		return ok
	}
	return snapshot.isStale(server) && !r.isDenied(server.Name, path[1]) && r.awaitTool(ctx, path)
}

// awaitTool waits for the current tool list of a server, and reports whether it has a tool that the cached list lacked.
func (r *Registry) awaitTool(ctx context.Context, path []string) bool {
	snapshot, err := r.Await(ctx, path[0])
	return err == nil && snapshot.Lookup(path[0], path[1]) != nil
}

// FormatNotFound returns the message for an unknown tool or, if tool is empty, an unknown namespace, with the nearest names.
func (r *Registry) FormatNotFound(namespace, tool string) string {
	snapshot := r.Snapshot()
	name := strings.TrimSuffix("tools."+namespace+"."+tool, ".")
	server, known := snapshot.Server(namespace)
	if !known {
		server.Name = namespace
	}
	message := name + " does not exist."
	if tool != "" && r.isDenied(server.Name, tool) {
		message = name + " is not available: the user's permission rules deny that name."
	}
	if nearest := snapshot.SuggestPaths(namespace, tool); len(nearest) > 0 {
		return fmt.Sprintf("%s Did you mean %s?", message, strings.Join(nearest, " or "))
	}
	if all := snapshot.Namespaces(); !known && len(all) > 0 && len(all) <= maxNamespacesListed {
		message += " The namespaces: " + strings.Join(all, ", ") + "."
	}
	return message + " Find a tool with search({query})."
}
