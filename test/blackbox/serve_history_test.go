package blackbox_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/testutil/testserver"
	"github.com/codemode/codemode/replay/replaytest"
)

func TestHistoryPersistsAcrossHostsAndExportsRecordings(t *testing.T) {
	options := codemode.ServeOptions{History: filepath.Join(t.TempDir(), "history")}
	s := newServedHost(t, codemode.Options{}).listen(t, options)
	before := s.fetchBody(t, 200, "ops", "POST /api/runs",
		encodeRunBody(`return [await tools.fx.echo({big: 12345678901234567890n, s: "<é>"}), Math.random(), Date.now(), await tools.fx.error({text: "no"}).catch(String)]`, "kept", true))
	id := getString(before, "id")
	recording := s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/recording", "")

	s = newServedHost(t, codemode.Options{}).listen(t, options)
	if after := s.fetchBody(t, 200, "ops", "GET /api/runs/"+id, ""); after != before {
		t.Errorf("read back as %s, was %s", after, before)
	}
	s.fetchBody(t, 404, "docs", "GET /api/runs/"+id, "")
	assertContains(t, s.openEventStream(t, "ops", "?after=5")(""), `{"seq":6,"type":"run.ended"`)
	directory := t.TempDir()
	for name, route := range map[string]string{"kept.ts": "script", "kept.replay.json": "recording"} {
		content := s.fetchBody(t, 200, "ops", "GET /api/runs/"+id+"/"+route, "")
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil || route == "recording" && content != recording {
			t.Fatal(err, content, recording)
		}
	}
	replaytest.Run(t, directory)
}

func TestHeaderValueIsRedactedOnlyInRecordings(t *testing.T) {
	server := testserver.Config("fy")
	server.Headers = map[string]string{"X-Workspace": "my-team-workspace"}
	s := newServedHost(t, codemode.Options{Servers: []codemode.Server{server}}).listen(t, codemode.ServeOptions{})
	result := s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody(`return tools.fy.echo({in: "my-team-workspace"})`, "", true))
	assertContains(t, getMember(result, "value"), "my-team-workspace")
	if recording := s.fetchBody(t, 200, "ops", "GET /api/runs/"+getString(result, "id")+"/recording", ""); strings.Contains(recording, "my-team") {
		t.Error(recording)
	}
}

func TestQueuedExportIsCancelledWithItsRequest(t *testing.T) {
	options := codemode.Options{}
	options.Limits.Runs = 1
	options.Limits.Queue = 1
	s := newServedHost(t, options).listen(t, codemode.ServeOptions{})
	export := "/api/runs/" + getString(s.fetchBody(t, 200, "ops", "POST /api/runs", encodeRunBody("1", "", true)), "id") + "/recording"
	s.fetchBody(t, 202, "ops", "POST /api/runs", encodeRunBody("await tools.go.block({})", "", false))
	receiveWithTimeout(t, s.blocked)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	statuses := make(chan int, 2)
	for range 2 { // one waits, and the other finds the queue full
		go func() {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+export, nil)
			if response, err := callerTransport("ops").RoundTrip(request); err == nil {
				response.Body.Close()
				statuses <- response.StatusCode
			}
		}()
	}
	if status := receiveWithTimeout(t, statuses); status != http.StatusServiceUnavailable {
		t.Errorf("a full queue gave %d", status)
	}
	cancel()
	// A request that times out was queued instead of rejected, so the queue has capacity again.
	timeoutClient := &http.Client{Transport: callerTransport("ops"), Timeout: 100 * time.Millisecond}
	for attempt := 0; ; attempt++ {
		response, err := timeoutClient.Get(s.url + export) //nolint:noctx // the client has a timeout
		if err != nil {
			break
		}
		response.Body.Close()
		if attempt == 500 {
			t.Fatal("the cancelled export still occupies the queue")
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.Close()
}
