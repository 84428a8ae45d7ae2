//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocCommands runs each page's examples in order, as one reader would, in namespaces of their own:
// they reach no network, their fixed ports are free, and all that they start ends with them.
func TestDocCommands(t *testing.T) {
	root, _ := filepath.Abs("../..")
	forEachDocPage(t, func(t *testing.T, page docPage) {
		script := "source \"$PROJECT/test/integration/testdata/docs/shell.bash\"\n"
		for _, example := range page.examples {
			script += "location=" + example.location + "\n" + example.toShellCommands()
		}
		scratch := t.TempDir()
		writeFiles(t, scratch, map[string]string{"page.bash": script})
		env := append(newIsolatedEnv(t), "PROJECT="+root, "BINARY="+binary, "SCRATCH="+scratch)
		runCommand(t, t.TempDir(), env, "unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
			"bash", filepath.Join(scratch, "page.bash"))
	})
}

var (
	demoTools          = regexp.MustCompile(`\btools\.(releases|metrics)\.`)
	externalDependency = regexp.MustCompile(`\btools[.\[]|\binput\b|\bsession\.last\b`)
)

// toShellCommands returns the commands that stand for the example. Their functions are in testdata/docs/shell.bash.
func (e docExample) toShellCommands() string {
	commands := e.text
	isScript := e.language == "ts" || e.language == "js"
	switch {
	case e.directive == "file":
		return fmt.Sprintf("save %s %s\n", e.operand, quoteForShell(e.text))
	case isScript && e.directive != "parse" && e.directive != "output" && !externalDependency.MatchString(demoTools.ReplaceAllString(e.text, "")):
		commands = `codemode run --config "$PROJECT/tools/demo-servers.json" - <<< ` + quoteForShell(e.text) + "\n"
	case e.language != "sh":
		return ""
	}
	switch e.directive {
	case "parse":
		return fmt.Sprintf("parse_only %s\n", quoteForShell(commands))
	case "exit":
		return fmt.Sprintf("expect_exit %s %s\n", e.operand, quoteForShell(commands))
	}
	return commands
}

func quoteForShell(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
