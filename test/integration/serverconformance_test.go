//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// conformanceScripts substitutes a script for each of the suite's own tools, since codemode has one tool.
var conformanceScripts = func() map[string]string {
	ask := func(properties string) string {
		return `tools.shop.ask({text: "Which?", schema: {type: "object", properties: {` + properties + `}}})`
	}
	const choices = `[{const: "value1", title: "First"}, {const: "value2", title: "Second"}]`
	name := ask(`name: {type: "string"}`)
	return map[string]string{
		"test_simple_text":        `return "text"`,
		"test_image_content":      `await tools.shop.image({})`,
		"test_audio_content":      `await tools.shop.audio({})`,
		"test_error_handling":     `throw new Error("on purpose")`,
		"test_tool_with_progress": `for (const text of "abc") await tools.shop.mark({text})`,
		"test_elicitation":        `return ` + ask(`username: {type: "string"}, email: {type: "string"}`),
		// The suite requires these very defaults, "John Doe" among them.
		"test_elicitation_sep1034_defaults": `return ` + ask(`name: {type: "string", default: "John Doe"}, age: {type: "integer", default: 30},
			score: {type: "number", default: 95.5}, status: {type: "string", enum: ["active", "inactive", "pending"], default: "active"}, verified: {type: "boolean", default: true}`),
		"test_elicitation_sep1330_enums": `const options = ["option1", "option2", "option3"]; return ` + ask(`untitledSingle: {type: "string", enum: options},
			titledSingle: {type: "string", oneOf: `+choices+`}, legacyEnum: {type: "string", enum: ["opt1", "opt2"], enumNames: ["One", "Two"]},
			untitledMulti: {type: "array", items: {type: "string", enum: options}}, titledMulti: {type: "array", items: {anyOf: `+choices+`}}`),
		"test_sampling":                              `return tools.shop.request({text: "sampling"})`,
		"test_input_required_result_sampling":        `return tools.shop.request({text: "sampling"})`,
		"test_input_required_result_list_roots":      `return tools.shop.request({text: "roots"})`,
		"test_input_required_result_multiple_inputs": `return tools.shop.request({text: "elicitation sampling roots"})`,
		"test_input_required_result_capabilities":    `return tools.shop.request({text: "elicitation sampling"})`,
		"test_streaming_elicitation":                 `return ` + name,
		"test_logging_tool":                          `console.log("not a notification")`,
		"test_trigger_tool_change":                   `await tools.shop.learn({})`,
		"test_input_required_result_elicitation":     `return ` + name,
		"test_input_required_result_request_state":   `await ` + ask(`ok: {type: "boolean"}`) + `; return "state-ok"`,
		"test_input_required_result_tampered_state":  `return ` + name,
		"test_input_required_result_multi_round":     `return [await ` + name + `, await ` + ask(`color: {type: "string"}`) + `]`,
	}
}()

// The other scenarios need what codemode does not offer its clients: resources, prompts, completion,
// logging, resumable streams, extensions, or a tool with a given schema or given keys for its questions.
var serverScenarios = strings.Fields(`server-initialize server-session-lifecycle server-stateless ping tools-list
	tools-call-simple-text tools-call-image tools-call-audio tools-call-error tools-call-with-progress tools-call-elicitation
	elicitation-sep1034-defaults elicitation-sep1330-enums server-sse-multiple-streams dns-rebinding-protection caching http-header-validation
	input-required-result-request-state input-required-result-multi-round input-required-result-missing-input-response
	input-required-result-result-type input-required-result-tampered-state input-required-result-validate-input input-required-result-unsupported-methods
	tools-call-sampling input-required-result-basic-sampling input-required-result-basic-list-roots
	input-required-result-multiple-input-requests input-required-result-capability-check`)

// The suite fails these checks where it cannot make them. Two need a tool that cannot work without a capability
// of the client's, and execute works with none. Three list prompts and resources, which codemode does not declare.
var untestable = regexp.MustCompile(`\[(sep-2575-(server-rejects-undeclared-capability|missing-capability-http-400)|` +
	`sep-2549-(prompts|resources|resources-templates)-list-caching-hints) *\].*FAILURE`)

// TestServerConformance runs the official suite's server scenarios in each protocol version that they support.
func TestServerConformance(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	suite := findNPMProgram(t, "conformance")
	target, _ := url.Parse(startReplica(t, startMockUpstream(t).config(), "suite").url)
	// The suite cannot send a token. All else, Host included, reaches codemode as it was sent.
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = target.Scheme
		r.Out.URL.Host = target.Host
		r.Out.Header.Set("Authorization", "Bearer token-of-suite")
		substituteScript(r.Out)
	}})
	t.Cleanup(proxy.Close)
	list := runCommand(t, "", nil, suite, "list", "--server")
	for _, scenario := range serverScenarios {
		versions := strings.Split(regexp.MustCompile(`- ` + scenario + ` \[(.*)\]`).FindStringSubmatch(list)[1], ",")
		for _, protocolVersion := range slices.DeleteFunc(versions, func(version string) bool { return !slices.Contains(protocolVersions, version) }) {
			t.Run(scenario+"@"+protocolVersion, func(t *testing.T) {
				if scenario != "server-stateless" { // it allows a notification little time
					t.Parallel()
				}
				run := exec.Command(suite, "server", "--url", proxy.URL+"/mcp", "--scenario", scenario, "--spec-version", protocolVersion, "--timeout", "90000")
				run.Dir = t.TempDir()
				output, err := run.CombinedOutput()
				passed := fmt.Sprintf(`Passed: [1-9]\d*/\d+, %d failed, 0 warnings`, len(untestable.FindAll(output, -1)))
				if !regexp.MustCompile(passed).Match(output) {
					t.Errorf("%v\n%s", err, output)
				}
			})
		}
	}
}

func substituteScript(r *http.Request) {
	if r.Body == nil {
		return
	}
	body, _ := io.ReadAll(r.Body)
	var message map[string]any
	_ = json.Unmarshal(body, &message)
	params, _ := message["params"].(map[string]any)
	if name, _ := params["name"].(string); conformanceScripts[name] != "" {
		params["name"] = "execute"
		params["arguments"] = map[string]any{"code": conformanceScripts[name]}
		body, _ = json.Marshal(message)
		if r.Header.Get("Mcp-Name") == name {
			r.Header.Set("Mcp-Name", "execute")
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
}
