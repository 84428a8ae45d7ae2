package host

import (
	"slices"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/internal/audit"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/tracing"
	"github.com/codemode/codemode/run"
)

// openAuditLog returns nil unless the options name a file.
func (h *Host) openAuditLog() (bindings.AuditLog, error) {
	if h.options.Audit == "" {
		return nil, nil //nolint:nilnil // A nil log turns auditing off.
	}
	return audit.Open(h.options.Audit, h.log)
}

// enableTracing makes runs and calls spans of Options.TracerProvider, if there is one.
func (h *Host) enableTracing() {
	if h.options.TracerProvider != nil {
		h.tracer = tracing.New(h.options.TracerProvider, h.options.Version)
		h.dispatch.Tracer = h.tracer
	}
}

// auditHiddenTools audits the tools that a lookup has refused the script: by name, or in the check before its first write.
func (p workerPeer) auditHiddenTools(request run.LookupRequest, answer []byte) {
	if p.execution.host.dispatch.Audit == nil {
		return
	}
	if request.Op == run.OpHas {
		if path := slices.Collect(rawjson.Elements(request.Input)); len(path) == 2 {
			p.AuditHiddenTool(rawjson.Text(path[0]), rawjson.Text(path[1]))
		} else if len(path) == 1 {
			p.AuditHiddenTool(rawjson.Text(path[0]), "")
		}
	}
	if request.Op == run.OpCheck && isRefusal(request.Input, answer) {
		for site := range rawjson.Elements(rawjson.Get(request.Input, "sites")) {
			p.AuditHiddenTool(rawjson.Text(rawjson.Get(site, "namespace")), rawjson.Text(rawjson.Get(site, "tool")))
		}
	}
}
