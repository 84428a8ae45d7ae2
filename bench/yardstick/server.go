//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A serverSpec is the command and script dialect of a code-mode server to measure.
type serverSpec struct {
	Name          string
	Command       []string // the path of an mcpServers file is appended
	Tool          string
	TypeScript    bool
	Before, After string   // wrap each timed script; Before defines fx, the fixture's tools
	Replace       []string // old, new pairs applied to each timed script
}

// addServerFlags adds the flags that select the servers. The returned function lists them, codemode first.
func addServerFlags(flags *flag.FlagSet) func() ([]serverSpec, error) {
	binary := flags.String("codemode", "", "path of the codemode binary")
	peersFile := flags.String("peers", "", "the peers.json that peers/setup wrote")
	only := flags.String("peer", "", "comma-separated names of the peers to run (default all)")
	return func() ([]serverSpec, error) {
		var specs, peers []serverSpec
		if *binary != "" {
			specs = append(specs, serverSpec{
				Name: "codemode", Command: []string{*binary, "serve", "--config"}, Tool: "execute",
				TypeScript: true, Before: "const fx = tools.fx;\n",
			})
		}
		if *peersFile != "" {
			data, err := os.ReadFile(*peersFile)
			if err != nil {
				return nil, err
			}
			if err := json.Unmarshal(data, &peers); err != nil {
				return nil, err
			}
		}
		names := strings.Split(*only, ",")
		for _, name := range names {
			if name != "" && !slices.ContainsFunc(peers, func(peer serverSpec) bool { return peer.Name == name }) {
				return nil, fmt.Errorf("-peers has no peer named %q", name)
			}
		}
		for _, peer := range peers {
			if *only == "" || slices.Contains(names, peer.Name) {
				specs = append(specs, peer)
			}
		}
		if len(specs) == 0 {
			return nil, errors.New("pass -codemode, -peers or both")
		}
		return specs, nil
	}
}

// forEachServer parses args and calls measure for each selected server.
func forEachServer(flags *flag.FlagSet, args []string, measure func(serverSpec) error) error {
	load := addServerFlags(flags)
	_ = flags.Parse(args)
	specs, err := load()
	for _, s := range specs {
		if len(specs) > 1 {
			fmt.Println("==", s.Name)
		}
		if failure := measure(s); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.Name, failure))
		}
	}
	return err
}

// A serverProcess is a started server and its client.
type serverProcess struct {
	serverSpec
	*client
	home string
}

// start runs the server with the fixture as upstream "fx", one more fixture per catalog file, and settings
// as additional top-level configuration keys. It returns when a tool call succeeds.
func (s serverSpec) start(catalogs []string, settings object) (_ *serverProcess, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "yardstick")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(home)
		}
	}()
	servers := object{"fx": object{"command": self, "args": []string{"fixture"}}}
	for _, file := range catalogs {
		servers[strings.TrimSuffix(filepath.Base(file), ".json")] = object{"command": self, "args": []string{"fixture", file}}
	}
	config := object{"mcpServers": servers}
	maps.Copy(config, settings)
	path := filepath.Join(home, "mcp.json")
	if err := os.WriteFile(path, mustMarshalJSON(config), 0o600); err != nil {
		return nil, err
	}
	env := []string{"TZ=UTC", "HOME=" + home}
	for _, kind := range []string{"CONFIG", "CACHE", "STATE", "DATA"} {
		env = append(env, "XDG_"+kind+"_HOME="+filepath.Join(home, strings.ToLower(kind)))
	}
	c, err := startClient(append(slices.Clone(s.Command), path), env)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	r := &serverProcess{s, c, home}
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		err = r.checkScript(`return "=" + (await fx.echo({n: 41})).n + "="`, "=41=")
		if err == nil {
			return r, nil
		}
		if time.Now().After(deadline) {
			r.stop()
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
}

func (r *serverProcess) stop() {
	r.close()
	_ = os.RemoveAll(r.home)
}

func (r *serverProcess) execute(code string) (toolResult, error) {
	return r.callTool(r.Tool, object{"code": code})
}

// translateScript converts script to the server's dialect.
func (s serverSpec) translateScript(script string) string {
	return s.Before + strings.NewReplacer(s.Replace...).Replace(script) + s.After
}

// checkScript runs script in the server's dialect and checks that the result contains expected.
func (r *serverProcess) checkScript(script, expected string) error {
	result, err := r.execute(r.translateScript(script))
	if err == nil && (result.IsError || !strings.Contains(result.getFullText(), expected)) {
		err = fmt.Errorf("expected %q, got %.200q", expected, result.getFullText())
	}
	return err
}

// measureMemoryMiB returns the proportional set size of pid and its descendants, excluding fixtures.
func measureMemoryMiB(pid int) float64 {
	dir := fmt.Sprintf("/proc/%d/", pid)
	if command, _ := os.ReadFile(dir + "cmdline"); strings.Contains(string(command), "\x00fixture\x00") {
		return 0
	}
	var total float64
	rollup, _ := os.ReadFile(dir + "smaps_rollup")
	if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
		kib, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		total = kib / 1024
	}
	for _, child := range listChildPIDs(pid) {
		total += measureMemoryMiB(child)
	}
	return total
}

func listChildPIDs(pid int) []int {
	var pids []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(data)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}

func computeMedian(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func millisecondsSince(start time.Time) float64 {
	return time.Since(start).Seconds() * 1000
}
