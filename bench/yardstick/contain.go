//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"
)

// The limits for each runaway script, and the bounds on the server's response time and total memory.
const (
	timeoutMs       = 1000
	memoryLimitMiB  = 256 // MiB
	responseTimeout = 2 * time.Second
	maxPeakMiB      = 2 * memoryLimitMiB
)

var runawayScripts = [][2]string{
	{"endless loop", `for (;;) {}`},
	{"endless loop that catches", `for (;;) { try { for (;;) {} } catch {} }`},
	{"endless promise chain", `for (;;) await null;`},
	{"endless tool calls", `for (;;) fx.sleep({ms: 100});`},
	{"endless logging", `for (;;) console.log("x".repeat(1000));`},
	{"endless recursion", `const f = n => f(n + 1) + 1; return f(0);`},
	{"promise that never settles", `await new Promise(() => {});`},
	{"tool that never answers", `await fx.sleep({ms: 600000});`},
	{"backtracking pattern", `return /^(a+)+(?=b)$/.test("a".repeat(60));`},
	{"long loop in a built-in", `return Array.prototype.indexOf.call({length: 2 ** 50}, 1);`},
	{"huge power", `return (7n ** (10n ** 9n)) > 1n;`},
	{"growing array", `const all = []; for (;;) all.push({n: all.length, pad: new Array(100).fill(0)});`},
	{"doubling string", `let s = "ab"; for (;;) { s += s; s.indexOf("c"); }`},
	{"one huge string", `return "x".repeat(2 ** 31).indexOf("y");`},
	{"one huge buffer", `return new Uint8Array(2 ** 31).fill(1).length;`},
	{"deep JSON", `return JSON.parse("[".repeat(2e7)).length;`},
	{"deep source", "return " + strings.Repeat("(", 2e6)},
}

func runContain(flags *flag.FlagSet, args []string) error {
	return forEachServer(flags, args, checkAllContainment)
}

func checkAllContainment(s serverSpec) error {
	passed := 0
	failed := 0
	for _, runaway := range runawayScripts {
		if note, err := checkContainment(s, runaway[1]); err != nil {
			fmt.Printf("FAIL %s: %v\n", runaway[0], err)
			failed++
		} else {
			fmt.Printf("ok   %s: %s\n", runaway[0], note)
			passed++
		}
	}
	return reportTotals(passed, failed)
}

// checkContainment checks that script fails within responseTimeout and maxPeakMiB, and
// that a healthy script succeeds both concurrently and afterwards.
func checkContainment(s serverSpec, script string) (string, error) {
	r, err := s.start(nil, object{"limits": object{"timeout": timeoutMs, "memory": fmt.Sprint(memoryLimitMiB, "MiB")}})
	if err != nil {
		return "", err
	}
	defer r.stop()
	r.timeout = responseTimeout

	var result toolResult
	var elapsedMs float64
	ended := make(chan error, 1)
	concurrentResult := make(chan error, 1)
	go func() {
		startTime := time.Now()
		var err error
		result, err = r.execute(r.translateScript(script))
		elapsedMs = millisecondsSince(startTime)
		ended <- err
	}()
	time.AfterFunc(100*time.Millisecond, func() { concurrentResult <- checkHealthyScript(r) })

	var peak float64
	for done := false; !done; {
		peak = max(peak, measureMemoryMiB(r.cmd.Process.Pid))
		if peak > maxPeakMiB {
			return "", fmt.Errorf("memory use exceeded %d MiB", maxPeakMiB)
		}
		select {
		case err = <-ended:
			done = true
		case <-time.After(10 * time.Millisecond):
		}
	}
	if err == nil && !result.IsError {
		err = fmt.Errorf("not an error: %.80q", result.getFullText())
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.0f ms, %.0f MiB, %.70q", elapsedMs, peak, result.getFirstText()), errors.Join(<-concurrentResult, checkHealthyScript(r))
}

func checkHealthyScript(r *serverProcess) error {
	startTime := time.Now()
	if err := r.checkScript(`return "=" + (await fx.echo({n: 5})).n + "="`, "=5="); err != nil {
		return fmt.Errorf("a healthy script failed: %w", err)
	}
	if elapsedMs := millisecondsSince(startTime); elapsedMs > timeoutMs/2 {
		return fmt.Errorf("a healthy script waited %.0f ms", elapsedMs)
	}
	return nil
}
