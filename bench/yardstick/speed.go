//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const roundCount = 3 // servers are interleaved, so that drift in machine speed affects them equally

var scriptCounter atomic.Int64

func runSpeed(flags *flag.FlagSet, args []string) error {
	load := addServerFlags(flags)
	only := flags.String("only", "", "run the rows whose name matches this regular expression")
	duration := flags.Duration("time", 300*time.Millisecond, "time per row, server and round")
	workloadFile := flags.String("workloads", "", "time the scripts in this file instead of the built-in rows")
	_ = flags.Parse(args)
	specs, err := load()
	if err != nil {
		return err
	}
	rows := listBuiltinWorkloads()
	if *workloadFile != "" {
		rows, err = loadWorkloads(*workloadFile)
		if err != nil {
			return err
		}
	}
	rowFilter, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	self, _ := os.Executable()
	upstream, err := startClient([]string{self, "fixture"}, nil)
	if err != nil {
		return err
	}
	defer upstream.close()
	upstream.decodeIDOnly.Store(true)

	out := newTable(specs)
	startupTimes := make([]float64, len(specs))
	idleMemory := make([]float64, len(specs))
	servers := make([]*serverProcess, len(specs))
	for i, s := range specs {
		var samples []float64
		for range roundCount {
			if servers[i] != nil {
				servers[i].stop()
			}
			startTime := time.Now()
			servers[i], err = s.start(nil, nil)
			if err != nil {
				return err
			}
			samples = append(samples, millisecondsSince(startTime))
		}
		defer servers[i].stop()
		startupTimes[i] = computeMedian(samples)
		idleMemory[i] = measureMemoryMiB(servers[i].cmd.Process.Pid)
	}
	if *workloadFile == "" && rowFilter.MatchString("start") {
		out.printRow("start to first call", startupTimes, math.NaN())
		out.printRow("MiB after start", idleMemory, math.NaN())
	}
	for _, w := range rows {
		if rowFilter.MatchString(w.name) {
			out.printRow(w.name, w.measureServers(servers, *duration), w.measureBaseline(upstream, *duration))
		}
	}
	return out.printSummary()
}

// measureServers returns each server's median milliseconds per script, or NaN if the script failed on it.
func (w workload) measureServers(servers []*serverProcess, duration time.Duration) []float64 {
	samples := make([][]float64, len(servers))
	failed := make([]bool, len(servers))
	for range roundCount {
		for i, r := range servers {
			if failed[i] {
				continue
			}
			times, err := collectSamples(duration, func() error { return w.run(r) })
			failed[i] = err != nil
			if failed[i] {
				fmt.Fprintf(os.Stderr, "%s, %s: %v\n", r.Name, w.name, err)
			}
			samples[i] = append(samples[i], times...)
		}
	}
	medians := make([]float64, len(servers))
	for i := range servers {
		medians[i] = math.NaN()
		if !failed[i] {
			medians[i] = computeMedian(samples[i]) / float64(max(w.clientCount, 1))
		}
	}
	return medians
}

func (w workload) run(r *serverProcess) error {
	if w.typeScriptSource != "" && r.TypeScript {
		w.script = w.typeScriptSource
	}
	errs := make([]error, max(w.clientCount, 1))
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			n := strconv.FormatInt(scriptCounter.Add(1), 10)
			errs[i] = r.checkScript(strings.ReplaceAll(w.script+returnAnswer, "SALT", n), fmt.Sprintf("=%d:%s=", w.answer, n))
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func (w workload) measureBaseline(upstream *client, duration time.Duration) float64 {
	if w.baseline == nil {
		return math.NaN()
	}
	times, _ := collectSamples(duration, func() error { w.baseline(upstream); return nil })
	return computeMedian(times)
}

// collectSamples runs f once to warm up, then times it for about slice, twice at least.
func collectSamples(duration time.Duration, f func() error) (times []float64, err error) {
	err = f()
	for start := time.Now(); err == nil && (len(times) < 2 || time.Since(start) < duration); {
		startTime := time.Now()
		err = f()
		times = append(times, millisecondsSince(startTime))
	}
	return times, err
}

// A table prints the rows, each with codemode's speedup over the best peer.
type table struct {
	hasPeers    bool
	hasCodemode bool
	failed      bool
	speedups    []float64
}

func newTable(specs []serverSpec) *table {
	t := &table{hasCodemode: specs[0].Name == "codemode"}
	t.hasPeers = t.hasCodemode && len(specs) > 1
	fmt.Printf("%-22s", "median ms")
	for _, s := range specs {
		fmt.Printf("%11s", s.Name)
	}
	fmt.Printf("%11s", "direct")
	if t.hasPeers {
		fmt.Printf("%11s", "lead")
	}
	fmt.Println()
	return t
}

func (t *table) printRow(name string, values []float64, baseline float64) {
	fmt.Printf("%-22s", name)
	for _, v := range append(slices.Clone(values), baseline) {
		fmt.Printf("%11s", strings.Replace(fmt.Sprintf("%.2f", v), "NaN", "-", 1))
	}
	t.failed = t.failed || t.hasCodemode && math.IsNaN(values[0])
	if peers := slices.DeleteFunc(slices.Clone(values[1:]), math.IsNaN); t.hasPeers && len(peers) > 0 {
		speedup := slices.Min(peers) / values[0]
		t.speedups = append(t.speedups, speedup)
		fmt.Printf("%10.2fx", speedup)
	}
	fmt.Println()
}

func (t *table) printSummary() error {
	if t.failed {
		return errors.New("codemode failed a workload")
	}
	if len(t.speedups) > 0 {
		var logSum float64
		for _, speedup := range t.speedups {
			logSum += math.Log(speedup)
		}
		fmt.Printf("lead over the best peer of each row: geometric mean %.2fx, worst %.2fx\n",
			math.Exp(logSum/float64(len(t.speedups))), slices.Min(t.speedups))
	}
	return nil
}
