package mcpserver

import (
	"strings"
	"testing"

	"github.com/codemode/codemode/internal/rawjson"
)

var argumentCases = map[string]struct {
	expected     executeArguments
	errorMessage string
}{
	`{"code":"1","wait":"","cancel":null,"resume":"","skip":[],"resend":null}`: {expected: executeArguments{code: "1"}},
	`{"code":null,"wait":" run_a "}`:                                           {expected: executeArguments{wait: "run_a"}},
	`{"resume":"run_a","skip":3,"resend":["4", 5]}`:                            {expected: executeArguments{resume: "run_a", skip: []int{3}, resend: []int{4, 5}}},
	`{"wait":""}`:                         {errorMessage: `script in "code"`},
	`{"code":"1","wait":true}`:            {errorMessage: `"wait" must be the id of a run`},
	`{"wait":"run_a","cancel":"run_a"}`:   {errorMessage: "only one"},
	`{"resume":"run_a","skip":["first"]}`: {errorMessage: "write numbers"},
}

func TestParseArguments(t *testing.T) {
	for data, test := range argumentCases {
		arguments, errorMessage := parseArguments([]byte(data))
		if !arguments.equal(&test.expected) || !strings.Contains(errorMessage, test.errorMessage) || (errorMessage == "") != (test.errorMessage == "") {
			t.Errorf("%s: %+v, %q", data, arguments, errorMessage)
		}
	}
}

func FuzzParseArguments(f *testing.F) {
	for data := range argumentCases {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !rawjson.Valid(data) {
			return
		}
		arguments, _ := parseArguments(data)
		if arguments.wait != "" && arguments.cancel+arguments.resume != "" {
			t.Errorf("%s: %+v", data, arguments)
		}
	})
}
