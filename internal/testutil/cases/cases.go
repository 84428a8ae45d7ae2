// Package cases reads files of scripts with the results that they must give.
// testdata/cases/README.md describes the format.
package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// A Case is one or more scripts that run in turn on the same host.
type Case struct {
	Name  string
	Steps []Step
}

// A Step is one script and the checks on its result.
type Step struct {
	Script string
	Checks [][2]string // kind, operand
}

// Load reads the cases of every file that matches the pattern. Finding none is an error.
func Load(pattern string) ([]Case, error) {
	paths, err := filepath.Glob(pattern)
	var all []Case
	for _, path := range paths {
		text, readErr := os.ReadFile(path)
		all = append(all, Parse(string(text))...)
		err = errors.Join(err, readErr)
	}
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("no cases in %s", pattern)
	}
	return all, err
}

// Parse reads the cases of one file.
func Parse(text string) []Case {
	var cases []Case
	for _, section := range strings.Split("\n"+text, "\n=== ")[1:] {
		name, body, _ := strings.Cut(section, "\n")
		c := Case{Name: name}
		for part := range strings.SplitSeq(body, "\n--- then\n") {
			fields := strings.Split(strings.TrimRight(part, "\n"), "\n--- ")
			step := Step{Script: fields[0]}
			for _, check := range fields[1:] {
				kind, operand, _ := strings.Cut(check, " ")
				step.Checks = append(step.Checks, [2]string{kind, operand})
			}
			c.Steps = append(c.Steps, step)
		}
		cases = append(cases, c)
	}
	return cases
}

// Verify checks a result, given as its content blocks, with each media block as its type in brackets.
func (s Step) Verify(blocks []string, isError bool) error {
	if len(s.Checks) == 0 || len(blocks) == 0 {
		return errors.New("the case checks nothing, or the result is empty")
	}
	first := blocks[0]
	fullText := strings.Join(blocks, "\n")
	expectsError := false
	for _, check := range s.Checks {
		kind := check[0]
		operand := check[1]
		passed := strings.Contains(strings.ToLower(fullText), strings.ToLower(operand))
		switch kind {
		case "json":
			passed = json.Valid([]byte(first)) && json.Valid([]byte(operand)) && rawjson.Equal([]byte(first), []byte(operand))
		case "text":
			passed = first == operand
		case "error":
			expectsError = true
		case "has":
		case "lacks":
			passed = !passed
		case "valid-json":
			passed = json.Valid([]byte(first))
		case "under":
			limit, _ := strconv.Atoi(operand)
			passed = len(fullText) < limit
		default:
			return fmt.Errorf("unknown check %q", kind)
		}
		if !passed {
			return fmt.Errorf("expected %s %s, got %.600q", kind, operand, fullText)
		}
	}
	if isError != expectsError {
		return fmt.Errorf("isError is %v: %.600q", isError, fullText)
	}
	return nil
}
