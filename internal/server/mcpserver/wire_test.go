package mcpserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/codemode/codemode/internal/server/httpbody"
)

// generateCall returns a random call, valid or invalid, with the placeholder METHOD as its method.
func generateCall(random *rand.Rand, id int, modern bool) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	pickMostlyFirst := func(usual string, others ...string) string {
		if random.IntN(8) > 0 {
			return usual
		}
		return pick(others...)
	}
	buildObject := func(members ...string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return "{" + strings.Join(strings.FieldsFunc(strings.Join(members, "\x00"), func(r rune) bool { return r == 0 }), pick(",", " , ")) + "}"
	}
	meta := []string{
		pick("", `"ai.opencode/sessionID":`+pickMostlyFirst(`"chat"`, `""`, "7", "null", `"\u00e9\n"`, `"`+strings.Repeat("s", 2000)+`"`)),
		pick("", `"progressToken":`+pickMostlyFirst(pick("1", `"p"`), "null", "1.5", "{}")), pick("", `"vendor/key":{"a":[1,"<"]}`),
	}
	if modern {
		meta = append(meta, `"io.modelcontextprotocol/protocolVersion":`+pickMostlyFirst(`"2026-07-28"`, `"2030-01-01"`, "1"),
			pickMostlyFirst(`"io.modelcontextprotocol/clientCapabilities":`+pickMostlyFirst(pick("{}", `{"elicitation":{}}`), "null", "[]", `{"elicitation":1}`), ""),
			pick("", `"io.modelcontextprotocol/clientInfo":`+pickMostlyFirst(`{"name":"t","version":"1"}`, "null", `{"name":1}`)))
	}
	code := pickMostlyFirst(pick(`"media"`, `"fail"`, `"progress"`, `"closed"`, `""`, `"a\"\\\n\u2028<é😀\ud83d\ude00"`), `"\ud800"`, "null", "1", `["a"]`)
	arguments := pickMostlyFirst(buildObject(pickMostlyFirst(`"code":`+code, "", `"script":"1"`), pickMostlyFirst("", `"timeout":5`, `"code":"again"`)), "null", `"return 1"`, "[]")
	params := buildObject(pickMostlyFirst(`"name":"execute"`, `"name":"other"`, ""), pickMostlyFirst(`"arguments":`+arguments, ""),
		pickMostlyFirst(`"_meta":`+buildObject(meta...), "", `"_meta":null`, `"_meta":3`), pickMostlyFirst("", `"requestState":"x"`))
	return buildObject(`"jsonrpc":"2.0"`, fmt.Sprintf(pick(`"id":%d`, `"id":"%d"`, `"id":-%d`), id), `"method":"METHOD"`, `"params":`+params)
}

// decodeMessages decodes each message as JSON, or keeps it as a string if it is not JSON.
func decodeMessages(t *testing.T, messages []string) (values []any) {
	for _, message := range messages {
		var value any
		if err := json.Unmarshal([]byte(message), &value); err != nil {
			value = message
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		t.Fatal("no response")
	}
	return values
}

// TestDirectPathMatchesSDK sends each call twice. An escape sequence in the method forces the second through the SDK.
func TestDirectPathMatchesSDK(t *testing.T) {
	for era, handshake := range map[string]string{"2025-11-25": initializeRequest, modernVersion: discoverRequest} {
		server := New(Options{Host: &echoHost{}, Version: "1"})
		c := connectPipeClient(t, server, handshake)
		transport := server.NewHTTPTransport()
		session := ""
		t.Cleanup(transport.CloseSessions)
		post := func(body string) *httptest.ResponseRecorder {
			r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", strings.NewReader(body))
			r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
				versionHeader: {era}, sessionHeader: {session}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {toolName}}
			w := httptest.NewRecorder()
			transport.ServeRequest(w, r, "caller")
			return w
		}
		if era != modernVersion {
			session = post(handshake).Header().Get(sessionHeader)
		}
		transports := map[string]func(string) []string{
			"stdio": func(line string) (messages []string) {
				c.sendLines(line)
				for len(messages) == 0 || strings.Contains(messages[len(messages)-1], "notifications/progress") {
					messages = append(messages, c.expectLine())
				}
				return messages
			},
			"http": func(body string) []string {
				w := post(body)
				return append(strings.Split(strings.TrimSpace(strings.ReplaceAll(w.Body.String(), "event: message\ndata: ", "")), "\n\n"), fmt.Sprint(w.Code))
			},
		}
		random := rand.New(rand.NewPCG(1, 2))
		directCount := 0
		for id := 1; id <= 600; id++ {
			call := generateCall(random, id, era == modernVersion)
			plain := strings.Replace(call, "METHOD", "tools/call", 1)
			if e, ok := parseEnvelope([]byte(plain)); ok && server.parseDirectCall(e) != nil {
				directCount++
			}
			for name, exchange := range transports {
				directMessages := exchange(plain)
				sdkMessages := exchange(strings.Replace(call, "METHOD", `tools\/call`, 1))
				if !reflect.DeepEqual(decodeMessages(t, directMessages), decodeMessages(t, sdkMessages)) {
					t.Fatalf("%s: %s\ndirect: %s\nSDK:    %s", name, plain, directMessages, sdkMessages)
				}
			}
		}
		if directCount < 200 {
			t.Errorf("%s: only %d calls were direct", era, directCount)
		}
	}
}

// FuzzParseDirectCall checks that the SDK decodes every direct call as the same call, and that every response is valid JSON.
func FuzzParseDirectCall(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for id := range 40 {
		f.Add([]byte(strings.Replace(generateCall(random, id, id%2 == 0), "METHOD", "tools/call", 1)))
	}
	server := New(Options{Host: &echoHost{}})
	f.Fuzz(func(t *testing.T, message []byte) {
		head := message[:min(len(message), 40)]
		tail := message[max(len(message)-40, 0):]
		if response := server.encodeOversizedResponse(head, tail, true); !json.Valid(response) {
			t.Fatalf("%s", response)
		}
		e, isWellFormed := parseEnvelope(message)
		if c := server.parseDirectCall(e); isWellFormed && c != nil {
			sdkMessage, err := jsonrpc.DecodeMessage(message)
			if request, _ := sdkMessage.(*jsonrpc.Request); request == nil || request.ID != c.id || request.Method != "tools/call" {
				t.Fatal(sdkMessage, err)
			}
			arguments, errorMessage := parseArguments(c.arguments)
			if response := server.appendResponse(nil, c.rawID, c.client.modern, newErrorResult(arguments.code+errorMessage)); !json.Valid(response) {
				t.Fatalf("%s", response)
			}
		}
	})
}

func TestSlowResponseSendsKeepAlives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		r := newDirectResponse(w)
		time.Sleep(2*httpbody.KeepAliveInterval + time.Second)
		r.sendResult([]byte("{}"))
		if got := w.Body.String(); got != ":\n\n:\n\nevent: message\ndata: {}\n\n" || w.Header().Get("Content-Type") != "text/event-stream" {
			t.Errorf("%q", got)
		}
	})
}
