//go:build linux

// Yardstick benchmarks a code-mode server as a black box, over MCP on stdio.
// It uses no MCP library, to minimize client overhead. It builds only on Linux, because it reads memory use from /proc.
//
// Each command is in the file of its name. server.go starts a server, client.go is the MCP client,
// workloads.go defines the scripts of the speed command, and tickets.go generates the fixture's data.
package main

import (
	"flag"
	"fmt"
	"os"
)

const usage = `usage: yardstick COMMAND [flags] [arguments]

  cases   FILE...       run script cases and compare their results
  contain               run scripts that exceed time or memory limits, concurrently with a healthy one
  search  DIR QUERIES   score search() over the catalogs in DIR on labelled queries
  speed                 time the workloads, side by side with the peers
  fixture [FILE]        run the upstream server; with FILE, serve that tools/list

"yardstick COMMAND -h" lists the flags.`

func main() {
	commands := map[string]func(*flag.FlagSet, []string) error{
		"cases": runCases, "contain": runContain, "search": runSearch, "speed": runSpeed, "fixture": runFixture,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	err := commands[os.Args[1]](flag.NewFlagSet(os.Args[1], flag.ExitOnError), os.Args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
