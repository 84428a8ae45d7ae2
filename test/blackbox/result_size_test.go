package blackbox_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/codemode/codemode"
)

func TestWholeResultFitsSmallestClientCap(t *testing.T) {
	const clientCap = 40_000
	host := newHost(t, codemode.Options{})
	for _, logs := range []string{"", `for (let i = 0; i < 2000; i++) console.log({i, text: 'a"b'});`, `console.log("\x01".repeat(9000));`} {
		for ending, isJSON := range map[string]bool{
			`return Array.from({length: 9000}, (_, id) => ({id, name: "a"}))`:       true,
			`return Array.from({length: 1700}, (_, id) => ({a: "", b: "", c: ""}))`: true,
			`return {text: '"\\'.repeat(9000)}`:                                     true,
			`return "\x02".repeat(30000)`:                                           false,
			`return "é".repeat(100000)`:                                             false,
			`for (let i = 0; i < 8; i++) await tools.fx.echo({text: "x".repeat(500)}); throw new Error('"'.repeat(90000))`: false,
		} {
			result := execute(t, host, script(logs+ending))
			var blocks []map[string]string
			for _, block := range result.Content {
				blocks = append(blocks, map[string]string{"type": block.Type, "text": block.Text})
			}
			if data, err := json.Marshal(blocks); err != nil || len(data) > clientCap {
				t.Errorf("%s%s: %d bytes, %v", logs, ending, len(data), err)
			}
			if isJSON && !jsontext.Value(result.Content[0].Text).IsValid() {
				t.Errorf("%s%s: the value is not JSON", logs, ending)
			}
		}
	}
}

func TestValueTruncatedForLogsIsRetained(t *testing.T) {
	host := newHost(t, codemode.Options{})
	expect(t, host, codemode.Request{Session: "s", Code: `return "x".repeat(36000)`}, "lacks truncated")
	expect(t, host, codemode.Request{Session: "s", Code: `console.log("y".repeat(5000)); return "x".repeat(36000)`}, "has session.last.value")
	expect(t, host, codemode.Request{Session: "s", Code: `return session.last.value.length`}, "json 36000")
}
