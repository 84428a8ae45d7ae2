// Package bindings takes a tool call from a script to the [Source] that provides the tool, and brings the reply back.
// It does not depend on the interpreter.
//
// A [Registry] joins sources into the catalog that scripts see. Each run has a [Dispatcher], which applies the
// hooks, validation, permissions and redaction to every call, whatever its source.
//
//	source.go      Source, Invocation and Result
//	inprocess.go   the parts that sources implemented in Go share
//	registry.go    Registry and its snapshots; sessiontools.go adds a session's own tools; names.go explains unknown names
//	access.go      applies the current permission rules to a caller and to each call; explain.go explains them
//	dispatcher.go  the state of one run's calls
//	dispatch.go    the way out: routing and sending; check.go, scheduler.go, approval.go and meta.go are its steps
//	sitecheck.go   checks the calls in a script's text before its first write
//	complete.go    the way back: result*.go, blob.go and media.go convert a result, notes.go and progress.go report on it
//	journal.go     records each call, and answers it from an earlier run
//	audit.go       the entries of the audit log; trace.go the span of a call; outcome.go how it ended, for both
//	redactor.go    the secrets that are masked; mask.go applies them to results, and refuses to write a mask
//
// Package upstream is the Source for MCP servers, and package openapi that for a REST API. Package policy evaluates permission rules.
package bindings
