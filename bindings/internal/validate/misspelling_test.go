package validate

import (
	"strings"
	"testing"
)

func TestDescribeMisspelledProperties(t *testing.T) {
	const edit = `{"type":"object","properties":{"path":{},"dryRun":{},"edits":{"type":"array","items":{"$ref":"#/$defs/edit"}},
		"options":{"anyOf":[{"type":"null"},{"properties":{"keepBackup":{}}}]}},"$defs":{"edit":{"properties":{"oldText":{},"replaceAll":{}}}}}`
	const open = `{"type":"object","properties":{"name":{},"dryRun":{}},"additionalProperties":true}`
	for _, test := range []struct{ schema, input, expected string }{
		{edit, `{"path":"a","dryRun":true}`, ""},
		{edit, `{"path":"a","comment":"x"}`, ""},
		{edit, `{"path":"a","dry_run":true}`, "dry_run is not a known property (did you mean dryRun?)"},
		{edit, `{"dryRun":false,"DryRun":true}`, "DryRun is not"},
		{edit, `{"dryRnu":true}`, "dryRun?"},
		{edit, `{"isDryRun":true}`, "dryRun?"},
		{edit, `{"edits":[{"oldText":"a"},{"replace_all":true}]}`, "edits[1].replace_all is not"},
		{edit, `{"options":{"keep_backup":true}}`, "options.keep_backup is not"},
		{open, `{"dry-run":true}`, "dryRun?"},
		{open, `{"dryRum":true}`, "dryRun?"},
		{open, `{"namespace":"a"}`, ""},
		{`{"type":"object"}`, `{"anything":{"at":["all"]}}`, ""},
	} {
		got := New().Compile([]byte(test.schema)).DescribeMisspelledProperties([]byte(test.input))
		if !strings.Contains(got, test.expected) || test.expected == "" && got != "" {
			t.Errorf("%s: got %q, expected %q", test.input, got, test.expected)
		}
	}
}
