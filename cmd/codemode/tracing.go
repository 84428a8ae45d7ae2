package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/internal/tracing/otlp"
)

// traceFlushTimeout is how long an exit waits for the OTLP endpoint to take the remaining spans.
const traceFlushTimeout = 3 * time.Second

// startTracing sets options.TracerProvider if the OTEL_* variables ask for it. Call stop after the host has closed.
// An unusable variable gives only a warning, because the environment may be meant for another program.
func startTracing(options *codemode.Options, log *slog.Logger) (stop func()) {
	if !otlp.IsEnabled() {
		return func() {}
	}
	provider, err := otlp.NewProvider(codemode.Version(), log)
	if err != nil {
		log.Warn("tracing is off", "error", err)
		return func() {}
	}
	options.TracerProvider = provider
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), traceFlushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("the last spans were not exported", "error", err)
		}
	}
}
