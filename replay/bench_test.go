package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testrunner"
)

// BenchmarkThousandRecordings does what codemode test does, the start of its workers included.
// Each recording has ten calls and a TypeScript script of its own, so no compiled script is used twice.
func BenchmarkThousandRecordings(b *testing.B) {
	const code = `// Case %d.
		const pages: { n: number }[] = await Promise.all([0, 1, 2, 3, 4].map((n) => tools.fx.echo({ n, label: "page" })));
		let tickets = 0;
		for (const { n } of pages) tickets += JSON.stringify(await tools.fx.tickets({ first: n * 3, count: 3 })).length;
		console.log("pages", pages.length);
		return { tickets, at: Date.now() };`
	recording := recordRun(b, newHost(b, codemode.Options{}), codemode.Request{Code: code})
	directory := b.TempDir()
	for i := range 1000 {
		for suffix, text := range map[string]string{".ts": fmt.Sprintf(code, i), ".replay.json": recording} {
			if err := os.WriteFile(filepath.Join(directory, fmt.Sprint(i, suffix)), []byte(text), 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
	for b.Loop() {
		paths, _ := testrunner.FindRecordings(directory)
		replayer := new(testrunner.Replayer)
		results, _ := testrunner.RunTests(b.Context(), paths, replayer.Check)
		replayer.Close()
		if testrunner.NewReport(results).Passed != 1000 {
			b.Fatalf("%.500s", testrunner.NewReport(results))
		}
	}
}
