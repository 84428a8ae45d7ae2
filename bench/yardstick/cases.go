//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/codemode/codemode/internal/testutil/cases"
)

// runCase runs c on a new server process.
func runCase(c cases.Case, s serverSpec) error {
	r, err := s.start(nil, nil)
	if err != nil {
		return err
	}
	defer r.stop()
	for _, step := range c.Steps {
		result, err := r.execute(step.Script)
		if err == nil {
			err = step.Verify(result.listBlocks(), result.IsError)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runCases(flags *flag.FlagSet, args []string) error {
	return forEachServer(flags, args, func(s serverSpec) error { return runFiles(s, flags.Args()) })
}

func runFiles(s serverSpec, files []string) error {
	passed := 0
	failed := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		for _, c := range cases.Parse(string(text)) {
			if err := runCase(c, s); err != nil {
				fmt.Printf("FAIL %s: %v\n", c.Name, err)
				failed++
			} else {
				passed++
			}
		}
	}
	return reportTotals(passed, failed)
}

func reportTotals(passed, failed int) error {
	summary := fmt.Sprintf("%d passed, %d failed", passed, failed)
	if failed > 0 || passed == 0 {
		return errors.New(summary)
	}
	fmt.Println(summary)
	return nil
}
