package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/run"
)

const methodSample = "sampling/createMessage"

var errNoSampling = errors.New("the client does not support sampling")

// forwardToClient passes a server's request to the session of calls, and returns the result for the server.
func (s *server) forwardToClient(ctx context.Context, method string, params []byte, calls ...*callState) ([]byte, error) {
	switch {
	case method == methodElicit:
		return s.forwardElicitation(ctx, params, calls...), nil
	case method == methodSample:
		return s.forwardSampling(ctx, params, calls...)
	case method == methodListRoots && s.offersRoots:
		return formatRootsResult(s.fetchRoots(ctx, calls[0])), nil
	}
	return nil, fmt.Errorf("it asked for %q, which codemode does not offer", method)
}

// forwardSampling has the model of the session of calls answer params.
func (s *server) forwardSampling(ctx context.Context, params []byte, calls ...*callState) ([]byte, error) {
	err := errNoSampling
	if sample := calls[0].Sample; sample != nil {
		var result []byte
		result, err = s.awaitClient(ctx, sample, s.pool.redactor.JSON(params), calls)
		if err == nil {
			return result, nil
		}
	}
	err = fmt.Errorf("its request for a model's response (sampling) failed: %w", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	calls[0].addNotice(fmt.Sprintf("Server %q: %v.", s.Name, err))
	return nil, err
}

// awaitClient returns the compact result of send. It stops the execution timers of calls while it waits, and cancels
// send when all of them have completed.
func (s *server) awaitClient(ctx context.Context, send func(context.Context, json.RawMessage) (json.RawMessage, error), params []byte, calls []*callState) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var endedCount atomic.Int64
	s.mu.Lock()
	for _, call := range calls {
		call.stopTimer()
		call.pauseCount++
		call.wasPrompted = true
		stopWatching := context.AfterFunc(s.getCallContext(call), func() {
			if endedCount.Add(1) == int64(len(calls)) {
				cancel()
			}
		})
		defer stopWatching()
	}
	s.mu.Unlock()

	var result jsontext.Value
	err := run.ErrNobodyToAsk
	if send != nil {
		var answer []byte
		answer, err = send(ctx, params)
		result = bytes.Clone(answer)
	}
	if err == nil {
		err = result.Compact()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range calls {
		call.pauseCount--
		s.startExecutionTimer(call)
	}
	return result, err
}

// answerInputRequests returns the members of inputResponses for the object inputRequests, without a trailing comma.
// It skips the keys in answered and adds the others, unless answered is nil.
func (s *server) answerInputRequests(ctx context.Context, call *callState, inputRequests []byte, answered map[string]bool) ([]byte, error) {
	requests := map[string][]byte{}
	for key, request := range rawjson.Members(inputRequests) {
		if !answered[string(key)] {
			requests[string(key)] = request
		}
	}
	if len(requests) > maxServerRequests {
		return nil, fmt.Errorf("it sent %d input requests at once, and the limit is %d", len(requests), maxServerRequests)
	}
	keys := slices.Sorted(maps.Keys(requests))
	responses := make([][]byte, len(keys))
	group, ctx := errgroup.WithContext(ctx) // Concurrent requests reach a modern client in one round.
	for index, key := range keys {
		if answered != nil {
			answered[key] = true
		}
		group.Go(func() error {
			response, err := s.forwardToClient(ctx, rawjson.Text(rawjson.Get(requests[key], "method")), rawjson.Get(requests[key], "params"), call)
			responses[index] = fmt.Appendf(nil, "%s:%s", rawjson.AppendQuoted(nil, key), response)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return bytes.Join(responses, []byte(",")), nil
}
