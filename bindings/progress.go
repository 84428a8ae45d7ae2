package bindings

import (
	"fmt"
	"strings"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

func (d *Dispatcher) reportCallEnded(call *callState, reply run.Reply) {
	outcome := "done"
	if reply.Kind == run.ReplyError {
		outcome = "failed"
	}
	d.reportProgress(call.Name() + " " + outcome)
}

// forwardProgress passes a server's progress notification on to the request.
func (d *Dispatcher) forwardProgress(tool *catalog.Entry, done, total float64, message string) {
	amount := fmt.Sprint(done)
	if total > 0 {
		amount += fmt.Sprint("/", total)
	}
	d.reportProgress(strings.TrimSpace(fmt.Sprintf("%s %s %s", strings.TrimPrefix(tool.Path, "tools."), amount, message)))
}

// reportProgress uses the count of reports as the progress value, since MCP requires that it grows and a script has no known total.
func (d *Dispatcher) reportProgress(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.progressCount++
	d.options.Request.Progress(d.progressCount, message)
}
