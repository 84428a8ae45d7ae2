package intl_test

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/intl"
)

var expectedFile = flag.String("answers", "testdata/node.jsonl.gz", "gzipped output of testdata/sweep.mjs")

func newRuntime() *goja.Runtime {
	vm := goja.New()
	intl.Install(vm, func() time.Time { return time.Date(2026, 3, 5, 23, 30, 0, 0, time.UTC) }, func(string) {})
	return vm
}

// setLocalZone sets time.Local until the test ends.
func setLocalZone(t testing.TB, name string) {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	previous := time.Local
	t.Cleanup(func() { time.Local = previous })
	time.Local = zone
}

// evaluateJSON returns the value of the expression code as JSON. If code throws, it returns the value of catchBody,
// in which the exception is e.
func evaluateJSON(t *testing.T, vm *goja.Runtime, code, catchBody string) string {
	t.Helper()
	value, err := vm.RunString("try { JSON.stringify(" + code + ") } catch (e) { " + catchBody + " }")
	if err != nil {
		t.Fatalf("%s: %v", code, err)
	}
	return value.String()
}

func TestMatchesNode(t *testing.T) {
	file, err := os.Open(*expectedFile)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var vm *goja.Runtime
	caseCounts := map[string]int{}
	mismatchCounts := map[string]int{}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		var line [4]string
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			t.Fatal(err)
		}
		topic := line[0]
		zone := line[1]
		code := line[2]
		expected := line[3]
		if vm == nil || time.Local.String() != zone {
			setLocalZone(t, zone)
			vm = newRuntime()
		}
		caseCounts[topic]++
		if got := evaluateJSON(t, vm, code, `"throws " + e.name`); got != expected {
			mismatchCounts[topic]++
			t.Errorf("%s in %s: %s\n got %s\nexpected %s", topic, zone, code, got, expected)
		}
	}
	if lines.Err() != nil || len(caseCounts) == 0 {
		t.Fatalf("read %d topics: %v", len(caseCounts), lines.Err())
	}
	t.Logf("cases: %v; different: %v", caseCounts, mismatchCounts)
}
