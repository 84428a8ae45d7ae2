package bindings

import (
	"context"
	"encoding/json"
	"time"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/run"
)

// Call takes a call from the script, of which ID, Namespace, Tool, Raw and Input are set.
// The call may wait for Flush, so that a burst of calls leaves in one write.
func (d *Dispatcher) Call(scriptCall run.Call) {
	call := &callState{Call: scriptCall, dispatcher: d, input: scriptCall.Input}
	call.Started = time.Now()
	admitted := d.admit(call)
	if !admitted {
		return
	}
	if tracer := d.settings.Tracer; tracer != nil {
		call.span = new(tracer.StartCall(d.ctx, &call.Call))
	}
	d.options.Observer.CallStarted(d.options.Record, &call.Call)

	queued := d.queueIfServerIsStarting(call)
	if !queued {
		d.route(d.options.Tools.Snapshot(), call)
	}
}

// admit adds call to the record. It returns false if the run has ended, or if the call exceeds a limit and so ends it.
func (d *Dispatcher) admit(call *callState) bool {
	limits := d.settings.Limits
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlightBytes += len(call.input)
	callCount := d.options.Tree.callCount.Add(1)
	if d.inFlightBytes > int(limits.Memory) {
		d.options.Abort(limits.MemoryError())
	} else if callCount > int64(limits.Calls) {
		d.options.Abort(limits.CallsError())
	}
	if d.ctx.Err() != nil {
		return false
	}
	if d.meta == nil {
		d.meta = buildMeta(d.options.Request)
	}
	fits := d.reserveRecordBytes(len(call.input))
	if !fits {
		call.Input = nil
	}
	d.calls = append(d.calls, call)
	d.options.Record.Calls = append(d.options.Record.Calls, &call.Call)
	d.openCalls.Add(1)
	return true
}

// queueIfServerIsStarting queues a call whose server has not listed its tools, or whose server has such a queue already.
func (d *Dispatcher) queueIfServerIsStarting(call *callState) (queued bool) {
	snapshot := d.options.Tools.Snapshot()
	server, _ := snapshot.Server(call.Namespace)
	stale := snapshot.isStale(server)
	d.mu.Lock()
	defer d.mu.Unlock()
	queue, hasQueue := d.awaitingServer[server.Name]
	if !hasQueue && !stale {
		return false
	}
	if d.awaitingServer == nil {
		d.awaitingServer = map[string][]*callState{}
	}
	d.awaitingServer[server.Name] = append(queue, call)
	if !hasQueue {
		d.settings.Goroutines.Go(func() { d.routeAfterStartup(server.Name, call.Namespace) })
	}
	return true
}

// routeAfterStartup waits for the tool list of a server, and then routes its queued calls in order.
func (d *Dispatcher) routeAfterStartup(server, namespace string) {
	snapshot, err := d.options.Tools.Await(d.ctx, namespace)
	for {
		queue := d.takeStartupQueue(server)
		if len(queue) == 0 {
			return
		}
		for _, call := range queue {
			if err != nil {
				d.reject(call, nil, err)
			} else {
				d.route(snapshot, call)
			}
		}
		d.Flush()
	}
}

// takeStartupQueue empties the queue of server. The queue is removed only once it was found empty,
// so that a new call cannot overtake one that is being routed.
func (d *Dispatcher) takeStartupQueue(server string) []*callState {
	d.mu.Lock()
	defer d.mu.Unlock()
	queue := d.awaitingServer[server]
	d.awaitingServer[server] = nil
	if len(queue) == 0 {
		delete(d.awaitingServer, server)
	}
	return queue
}

// route checks a call, gives it its position among the run's calls, and submits it at once or when a person has approved it.
func (d *Dispatcher) route(snapshot *Snapshot, call *callState) {
	tool := snapshot.Lookup(call.Namespace, call.Tool)
	server, _ := snapshot.Server(call.Namespace)
	if err := d.checkCall(call, server, tool); err != nil {
		d.reject(call, tool, err)
		return
	}
	call.tool = tool
	call.source = snapshot.sources[tool.Server]
	isHandled := d.matchInJournal(call)
	if isHandled {
		return
	}
	if key, limit := selectLane(call, server); limit > 0 {
		call.isScheduled = true
		d.options.Tree.scheduler.enqueue(call, key, limit)
	}
	if d.findApprovalReason(call) != "" {
		d.options.Tree.approvals.enqueue(call)
		return
	}
	d.submit(call)
}

// selectLane returns the lane of a call and its concurrency limit, which is 0 if the call needs no lane.
func selectLane(call *callState, server catalog.Server) (key laneKey, limit int) {
	key = laneKey{server: call.tool.Server, isWrite: call.tool.IsWrite()}
	if !key.isWrite {
		return key, server.Concurrency.Reads
	}
	if server.LocateResource != nil {
		key.resource = server.LocateResource(call.tool.Name, call.input)
	}
	return key, server.Concurrency.Writes
}

// submit adds an allowed call to the batch, as soon as its lane admits it.
func (d *Dispatcher) submit(call *callState) {
	if !call.isScheduled {
		d.addToBatch(call)
		return
	}
	for _, admitted := range d.options.Tree.scheduler.markReady(call) {
		admitted.dispatcher.addToBatch(admitted)
		if admitted.dispatcher != d {
			admitted.dispatcher.Flush()
		}
	}
}

// releaseLane starts the calls that waited for call, which has ended.
func (d *Dispatcher) releaseLane(call *callState) {
	for _, admitted := range d.options.Tree.scheduler.release(call) {
		admitted.dispatcher.addToBatch(admitted)
		admitted.dispatcher.Flush()
	}
}

func (d *Dispatcher) addToBatch(call *callState) {
	if d.options.Tree.isRevoked.Load() {
		d.options.Abort(run.ErrRevoked) // Flush then starts no call
	}
	record := d.options.Record
	tool := call.tool
	call.invocation = Invocation{
		Server: tool.Server, Tool: tool.Name, Input: call.input, Meta: d.meta, Run: record.ID, Context: d.ctx,
		Raw: call.Raw, ReadOnly: !tool.IsWrite(), Clock: d.options.Clock,
		Caller: record.Caller, Session: formatSessionKey(record.Caller, record.Session),
		Done:  func(result Result) { d.complete(call, tool, result) },
		Flush: d.options.Replies.Flush,
		Elicit: func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			return d.forwardElicitation(ctx, call, params)
		},
	}
	call.invocation.ListRoots = d.options.Request.ListRoots
	if d.options.Request.Sample != nil {
		call.invocation.Sample = d.forwardSampling
	}
	if call.span != nil {
		call.propagateSpan()
	}
	if d.options.Request.Progress != nil {
		call.invocation.Progress = func(done, total float64, message string) { d.forwardProgress(tool, done, total, message) }
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.batch = append(d.batch, call)
}

// Flush starts the calls of the batch, unless the run has ended. If another call of Flush is in progress, that one starts them:
// a source may end a call inside Start, which admits the next one.
func (d *Dispatcher) Flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.flushing {
		return
	}
	d.flushing = true
	for len(d.batch) > 0 && d.ctx.Err() == nil {
		batch := d.batch
		d.batch = nil
		for _, call := range batch {
			call.isStarted = true
		}
		d.mu.Unlock()
		startInvocations(d.journalWrites(d.auditWrites(d.rejectNewlyDenied(batch))))
		d.mu.Lock()
	}
	d.flushing = false
	d.flushEnded.Broadcast()
}

// startInvocations hands consecutive calls for one source to it together.
func startInvocations(batch []*callState) {
	invocations := make([]*Invocation, 0, len(batch))
	for i, call := range batch {
		invocations = append(invocations, &call.invocation)
		if i+1 == len(batch) || batch[i+1].source != call.source {
			call.source.Start(invocations...)
			invocations = nil
		}
	}
}
