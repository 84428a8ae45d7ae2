package host

import (
	"context"

	"github.com/codemode/codemode/internal/redact"
	"github.com/codemode/codemode/replay"
	"github.com/codemode/codemode/run"
)

// Recording returns a run as a recording that holds none of the secrets of the host's servers, and none of options.Secrets.
func (h *Host) Recording(ctx context.Context, record *run.Record, options replay.Options) ([]byte, error) {
	if err := h.beginOperation(); err != nil {
		return nil, err
	}
	defer h.operations.Done()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(h.dispatch.HostContext, func() { cancel(run.ErrClosed) })
	defer stop()
	releaseSlot, err := h.gates[0].Acquire(ctx, record.Caller)
	if err != nil {
		return nil, err
	}
	defer releaseSlot()

	options.Secrets = append(h.toolSets.listSecrets(), options.Secrets...)
	data, err := replay.FromRunWithOptions(record, options)
	if err != nil {
		return nil, err
	}
	data, err = replay.Remask(data, record.Code, options.Secrets, h.workers.NewPlayer(ctx, record.Caller))
	if ctx.Err() != nil { // a replay that was stopped has an outcome too, but not the script's
		return nil, context.Cause(ctx)
	}
	return data, err
}

// RedactText returns text with the secrets of the host's servers, and extraSecrets, masked.
func (h *Host) RedactText(text string, extraSecrets ...string) string {
	return redact.New(append(h.toolSets.listSecrets(), extraSecrets...)...).Strict().Text(text)
}

// beginOperation makes Close wait until h.operations.Done is called. It fails if the host is closed.
func (h *Host) beginOperation() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return run.ErrClosed
	}
	h.operations.Add(1)
	return nil
}
