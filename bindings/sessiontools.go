package bindings

import (
	"slices"

	"github.com/codemode/codemode/catalog"
)

// A SessionSource is a Source whose servers may give a session tools that other sessions must not see.
type SessionSource interface {
	Source

	// ServersBySession returns, by Invocation.Session, the servers whose tools differ from those in Servers.
	// It does not block.
	ServersBySession() map[string][]catalog.Server
}

// formatSessionKey returns the value of Invocation.Session.
func formatSessionKey(caller, session string) string { return caller + "\x00" + session }

// ForSession returns a view of the registry with the tools that caller may see, including those of its session alone.
func (r *Registry) ForSession(caller, session string) *Registry {
	return &Registry{registryState: r.registryState, view: view{session: formatSessionKey(caller, session), caller: caller}}
}

// listSessionServers returns, by session, the servers that replace the common ones. sources holds each server's source.
func (r *Registry) listSessionServers(sources map[string]Source) map[string][]catalog.Server {
	replacements := map[string][]catalog.Server{}
	for registry := r; registry != nil; registry = registry.parent {
		for _, source := range registry.sources {
			sessionSource, ok := source.(SessionSource)
			if !ok {
				continue
			}
			for session, own := range sessionSource.ServersBySession() {
				isShadowed := func(server catalog.Server) bool { return sources[server.Name] != source }
				replacements[session] = append(replacements[session], slices.DeleteFunc(own, isShadowed)...)
			}
		}
	}
	return replacements
}

// replaceServers returns a copy of servers in which each of replacements is at the index of the server with its name.
func replaceServers(servers, replacements []catalog.Server) []catalog.Server {
	merged := slices.Clone(servers)
	for _, server := range replacements {
		merged[slices.IndexFunc(merged, func(other catalog.Server) bool { return other.Name == server.Name })] = server
	}
	return merged
}
