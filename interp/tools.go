package interp

import (
	"slices"

	"github.com/dop251/goja"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

const (
	maxMissingNames = 5    // maximum length of Outcome.Missed
	maxNameBytes    = 1024 // longer names are not looked up
)

// A namespaceObject implements the global tools, or one namespace in it. It looks up each name on first access,
// so unused tools cost nothing.
type namespaceObject struct {
	*Runner
	path    []string // empty for tools itself
	members map[string]goja.Value
}

func (n *namespaceObject) Get(name string) goja.Value {
	member, isCached := n.members[name]
	if len(name) > maxNameBytes {
		return member
	} else if !isCached {
		member = n.resolveMember(name)
		n.Set(name, member)
	}
	if member == nil && !isImplicitlyReadProperty(name) && n.vm.NewObject().Get(name) == nil {
		n.recordMissingName(name)
	}
	return member
}

// isImplicitlyReadProperty reports whether the language itself reads the property, as await and JSON.stringify do.
func isImplicitlyReadProperty(name string) bool {
	return name == "then" || name == "toJSON" || name == "toString" || name == "valueOf"
}

func (n *namespaceObject) resolveMember(name string) goja.Value {
	if len(n.path) == 1 {
		if n.hasMember(name) {
			return n.newToolFunction(n.path[0], name)
		} else if name == "toJSON" { // a serialized namespace lists its tools instead of being {}
			return n.newFunction(name, 0, func(goja.FunctionCall) goja.Value { return n.lookupValue(run.OpNames, n.vm.NewArray(n.path[0])) })
		}
		return nil
	}
	if namespace, tool, ok := catalog.SplitPath(name); ok {
		if target, ok := n.Get(namespace).(*goja.Object); ok {
			return target.Get(tool)
		}
		return nil
	}
	switch {
	case n.hasMember(name):
		return n.vm.NewDynamicObject(&namespaceObject{Runner: n.Runner, path: []string{name}})
	case name == "search":
		return n.newFunction("search", 1, n.searchTools)
	case name == "$codemode":
		target := n.vm.NewObject()
		n.defineMethod(target, "search", 1, n.searchTools)
		return target
	}
	return nil
}

func (n *namespaceObject) hasMember(name string) bool {
	if isImplicitlyReadProperty(name) { // OpHas is true for a name that may exist, which would make the namespace a thenable
		return slices.Contains(n.listMembers(), name)
	}
	return string(n.lookupJSON(run.OpHas, rawjson.Strings(append(n.path[:len(n.path):len(n.path)], name)))) == "true"
}

func (n *namespaceObject) recordMissingName(name string) {
	missing := [2]string{name, ""}
	if len(n.path) == 1 {
		missing = [2]string{n.path[0], name}
	} else if _, _, isPath := catalog.SplitPath(name); isPath {
		return // resolveMember has recorded the missing path segment
	}
	if len(n.outcome.Missed) < maxMissingNames && !slices.Contains(n.outcome.Missed, missing) {
		n.outcome.Missed = append(n.outcome.Missed, missing)
	}
}

func (n *namespaceObject) listMembers() (names []string) {
	_ = jsonv1.Unmarshal(n.lookupJSON(run.OpNames, rawjson.Strings(n.path)), &names) // an invalid response yields no names
	return names
}

func (n *namespaceObject) Keys() []string { return n.listMembers() }

func (n *namespaceObject) Has(name string) bool {
	return n.members[name] != nil || len(name) <= maxNameBytes && n.hasMember(name)
}

// Set lets a script replace a tool for the rest of the run.
func (n *namespaceObject) Set(name string, value goja.Value) bool {
	if n.members == nil {
		n.members = map[string]goja.Value{}
	}
	n.members[name] = value
	return true
}

func (n *namespaceObject) Delete(string) bool { return false }

func (r *Runner) newToolFunction(namespace, tool string) *goja.Object {
	newBody := func(raw bool) func(goja.FunctionCall) goja.Value {
		return func(c goja.FunctionCall) goja.Value {
			return r.callTool(run.Call{Namespace: namespace, Tool: tool, Raw: raw}, c.Arguments)
		}
	}
	function := r.newFunction(tool, 0, newBody(false))
	r.defineMethod(function, "raw", 0, newBody(true))
	return function
}
