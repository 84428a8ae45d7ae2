package upstream

import (
	"bytes"

	"github.com/codemode/codemode/catalog"
)

// ServersBySession implements bindings.SessionSource.
func (p *Pool) ServersBySession() map[string][]catalog.Server {
	bySession := map[string][]catalog.Server{}
	for _, s := range p.servers {
		s.mu.Lock()
		for _, i := range s.keyedInstances.Values() {
			if i.connection != nil && i.connection.sessionTools != nil {
				bySession[i.key] = append(bySession[i.key], s.newCatalogEntry(i.connection.sessionTools))
			}
		}
		s.mu.Unlock()
	}
	return bySession
}

// getTools returns the tool list that applies to calls on c.
func (c *connection) getTools() *toolList {
	if c.sessionTools != nil {
		return c.sessionTools
	}
	return c.server.tools
}

// hasPrivateTools reports whether the tool list of c may depend on the calls of its session. That does not wait for
// list_changed, which may follow the change or never be sent.
func (c *connection) hasPrivateTools() bool { return c.server.PerSession && c.hasCalls }

// setSessionTools stores the tool list of a session's instance, and reports whether it changed.
func (c *connection) setSessionTools(list *toolList) (changed bool) {
	changed = !bytes.Equal(c.getTools().document, list.document)
	if changed {
		c.sessionTools = list
	}
	return changed
}
