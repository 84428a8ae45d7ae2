package replay

import (
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/typescript"
)

// A toolPath is a namespace and a tool, as a script writes them.
type toolPath [2]string

// A nameResolver maps the tool paths in a script to recorded tool names. An alias depends on all tools of
// a server, but a recording has only the called ones, so the recorded signature determines an alias's owner.
type nameResolver struct {
	tools  *catalog.Catalog    // of the recorded tools alone
	owners map[toolPath]string // by own name and by recorded path
	paths  map[string]toolPath
	strict map[string]bool // tools whose aliases must match the recorded path
}

func newNameResolver(d *recordingFile) *nameResolver {
	n := &nameResolver{owners: map[toolPath]string{}, paths: map[string]toolPath{}, strict: map[string]bool{}}
	var servers []catalog.Server
	serverIndexes := map[string]int{}
	for _, c := range d.Calls {
		server, tool := splitToolName(c.Tool)
		name := joinToolName(server, tool)
		if n.owners[toolPath{server, tool}] == name {
			continue
		}
		described, listed := d.Tools[c.Tool]
		path, hasPath := described.parsePath()
		n.strict[name] = hasPath || !listed && len(d.Tools) > 0
		n.owners[toolPath{server, tool}] = name
		if hasPath {
			n.paths[name] = path
			for _, s := range []toolPath{path, {server, path[1]}, {path[0], tool}} {
				if n.owners[s] == "" {
					n.owners[s] = name
				}
			}
		}
		if _, isIndexed := serverIndexes[server]; !isIndexed {
			serverIndexes[server] = len(servers)
			servers = append(servers, catalog.Server{Name: server})
		}
		servers[serverIndexes[server]].Tools = append(servers[serverIndexes[server]].Tools, catalog.Tool{Name: tool})
	}
	n.tools = catalog.New(servers)
	return n
}

// parsePath returns the path at the start of the signature. It fails if the path contains redact.Mask.
func (t tool) parsePath() (toolPath, bool) {
	namespace, name, rest, ok := catalog.CutPath(t.Signature)
	return toolPath{namespace, name}, ok && strings.HasPrefix(rest, "(") && !containsMask(namespace+name)
}

// resolveName returns the recorded name of the tool that a script calls as namespace.tool.
func (n *nameResolver) resolveName(namespace, tool string) string {
	if owner := n.owners[toolPath{namespace, tool}]; owner != "" {
		return owner
	}
	if e := n.tools.Lookup(namespace, tool); e != nil {
		owner := joinToolName(e.Server, e.Name)
		path, hasPath := n.paths[owner]
		// A signature never contains a non-identifier alias such as 3d_view, so such an alias is always accepted.
		allows := func(used, own, inPath string) bool {
			return used == own || used == inPath || !typescript.IsIdentifier(used)
		}
		if !n.strict[owner] || hasPath && allows(namespace, e.Server, path[0]) && allows(tool, e.Name, path[1]) {
			return owner
		}
	}
	return joinToolName(namespace, tool)
}

// joinToolName returns server.tool, or the bracket form if splitToolName would split that incorrectly.
func joinToolName(server, tool string) string {
	name := server + "." + tool
	if s, t := splitToolName(name); s == server && t == tool {
		return name
	}
	return "tools[" + string(rawjson.AppendQuoted(nil, server)) + "][" + string(rawjson.AppendQuoted(nil, tool)) + "]"
}

func splitToolName(name string) (server, tool string) {
	server, tool, isPath := catalog.SplitPath(name)
	if !isPath {
		server, tool, _ = strings.Cut(name, ".")
	}
	return server, tool
}
