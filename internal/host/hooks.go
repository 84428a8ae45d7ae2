package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/codemode/codemode/run"
)

// recoverToError, when it is deferred, logs a panic and stores it in *err. Most hooks run on the host's
// own goroutines, where the embedder cannot recover.
func recoverToError(log *slog.Logger, err *error) {
	cause := recover()
	if cause != nil {
		log.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("panic: %v", cause)
	}
}

func (h *Host) wrapBeforeCall() func(context.Context, *run.Record, run.Call) error {
	if h.options.BeforeCall == nil {
		return nil
	}
	return func(ctx context.Context, record *run.Record, call run.Call) (err error) {
		defer recoverToError(h.log, &err)
		return h.options.BeforeCall(ctx, record, call)
	}
}

func (h *Host) wrapAfterCall() func(context.Context, *run.Record, run.Call) {
	if h.options.AfterCall == nil {
		return nil
	}
	return func(ctx context.Context, record *run.Record, call run.Call) {
		defer recoverToError(h.log, new(error))
		h.options.AfterCall(ctx, record, call)
	}
}

type askFunc = func(context.Context, run.Question) (run.Answer, error)

// wrapAsk returns a function that asks through requestAsk, and through Options.Ask if that is nil or returns run.ErrNobodyToAsk.
func (h *Host) wrapAsk(requestAsk askFunc) askFunc {
	if requestAsk == nil && h.options.Ask == nil {
		return nil
	}
	return func(ctx context.Context, question run.Question) (answer run.Answer, err error) {
		defer recoverToError(h.log, &err)
		if requestAsk != nil {
			answer, err = requestAsk(ctx, question)
			if h.options.Ask == nil || !errors.Is(err, run.ErrNobodyToAsk) {
				return answer, err
			}
		}
		return h.options.Ask(ctx, question)
	}
}

// wrapClientFunctions makes the Sample and ListRoots of request recover from a panic.
func (h *Host) wrapClientFunctions(request *run.Request) {
	if sample := request.Sample; sample != nil {
		request.Sample = func(ctx context.Context, params json.RawMessage) (_ json.RawMessage, err error) {
			defer recoverToError(h.log, &err)
			return sample(ctx, params)
		}
	}
	if listRoots := request.ListRoots; listRoots != nil {
		request.ListRoots = func(ctx context.Context) (_ []run.Root, err error) {
			defer recoverToError(h.log, &err)
			return listRoots(ctx)
		}
	}
}

func (h *Host) wrapLog(log func(string)) func(string) {
	if log == nil {
		return nil
	}
	return func(line string) {
		defer recoverToError(h.log, new(error))
		log(line)
	}
}

func (h *Host) wrapProgress(progress func(float64, string)) func(float64, string) {
	if progress == nil {
		return nil
	}
	return func(done float64, message string) {
		defer recoverToError(h.log, new(error))
		progress(done, message)
	}
}
