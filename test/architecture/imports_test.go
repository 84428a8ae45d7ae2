package architecture_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// ownModule prefixes our import paths. The rules below write it as "./", and the root package as ".".
const ownModule = "github.com/codemode/codemode"

// moduleRoot is the path from this directory to go.mod.
const moduleRoot = "../.."

// importLayers lists the public packages from top to bottom. None reaches one above it, even through internal/.
var importLayers = []string{"./cmd", ".", "./replay", "./bindings", "./interp", "./run", "./search", "./catalog", "./limits"}

var ioPackages = []string{"os", "net", "net/http", "net/rpc", "net/smtp", "syscall", "io/fs", "io/ioutil", "path/filepath", "log", "golang.org/x/sys"}

var interpreterPackages = []string{"github.com/dop251", "github.com/evanw", "./interp"}

// importBans hold for a package, its sub-packages, and every package of ours that they reach.
var importBans = []struct {
	from, reason string
	banned       []string
}{
	{from: "./catalog", reason: "does no I/O", banned: ioPackages},
	{from: "./search", reason: "does no I/O", banned: ioPackages},
	{from: "./interp", reason: "does not depend on MCP", banned: []string{"github.com/modelcontextprotocol"}},
	{from: "./bindings", reason: "does not depend on the interpreter", banned: interpreterPackages},
	{from: "./run", reason: "does not depend on the interpreter", banned: interpreterPackages},
}

// A sourcePackage is a directory's files for every system, tests left out.
type sourcePackage struct {
	name, comment string
	imports       []string
}

type sourceTree map[string]*sourcePackage

func readSourceTree(t *testing.T) sourceTree {
	t.Helper()
	tree := sourceTree{}
	err := fs.WalkDir(os.DirFS(moduleRoot), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(moduleRoot, name), nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		directory := shortenImport(path.Join(ownModule, filepath.ToSlash(filepath.Dir(name))))
		if tree[directory] == nil {
			tree[directory] = &sourcePackage{name: file.Name.Name}
		}
		tree[directory].comment += file.Doc.Text()
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			tree[directory].imports = append(tree[directory].imports, shortenImport(imported))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func shortenImport(imported string) string { return strings.Replace(imported, ownModule, ".", 1) }

func isWithin(imported, parent string) bool {
	// The root package and net are not the parents of all that is below them: net/url only parses.
	return imported == parent || parent != "." && parent != "net" && strings.HasPrefix(imported, parent+"/")
}

// findTransitiveImports returns every import that the packages under from lead to, each with a chain that leads there.
func (tree sourceTree) findTransitiveImports(t *testing.T, from string) map[string]string {
	t.Helper()
	chains := map[string]string{}
	var queue []string
	for _, directory := range slices.Sorted(maps.Keys(tree)) {
		if isWithin(directory, from) {
			chains[directory] = directory
			queue = append(queue, directory)
		}
	}
	if len(queue) == 0 {
		t.Errorf("a rule names %s, which does not exist", from)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, imported := range tree[queue[0]].imports {
			if chains[imported] != "" {
				continue
			}
			chains[imported] = chains[queue[0]] + " > " + imported
			if tree[imported] != nil {
				queue = append(queue, imported)
			}
		}
	}
	return chains
}

func TestImportsPointOneWay(t *testing.T) {
	tree := readSourceTree(t)
	checkImports := func(from, reason string, banned []string) {
		for imported, chain := range tree.findTransitiveImports(t, from) {
			if slices.ContainsFunc(banned, func(ban string) bool { return isWithin(imported, ban) }) {
				t.Errorf("%s %s, but %s", from, reason, chain)
			}
		}
	}
	for i, layer := range importLayers {
		checkImports(layer, "imports nothing above it", importLayers[:i])
	}
	for _, ban := range importBans {
		checkImports(ban.from, ban.reason, ban.banned)
	}
	for directory, p := range tree {
		if p.name == "main" {
			continue
		}
		if slices.Contains(p.imports, ".") {
			t.Errorf("%s imports the root package, which only programs and tests may", directory)
		}
		if !isWithin(directory, "./internal") && !slices.ContainsFunc(importLayers, func(layer string) bool { return isWithin(directory, layer) }) {
			t.Errorf("%s is missing from importLayers", directory)
		}
	}
}

func TestEveryPackageHasAComment(t *testing.T) {
	for directory, p := range readSourceTree(t) {
		if p.comment == "" || p.name != "main" && !strings.HasPrefix(p.comment, "Package "+p.name+" ") {
			t.Errorf("%s: expected a comment that begins %q, got %.60q", directory, "Package "+p.name, p.comment)
		}
	}
}
