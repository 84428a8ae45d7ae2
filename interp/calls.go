package interp

import (
	"fmt"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
	"github.com/codemode/codemode/run"
)

// toolCalls is the state of a run's tool calls.
type toolCalls struct {
	startedCalls     []*toolCall // indexed by Call.ID - 1; nil once settled
	pendingCallCount int
	errorSites       map[*goja.Object]callSite // the call site of each error that rejected a call
	promiseGuard     *goja.Object
}

type toolCall struct {
	run.Call
	input           jsvalue.EncodedValue
	site            callSite
	resolve, reject func(any) error
}

// callTool starts a tool call and returns its promise.
func (r *Runner) callTool(call run.Call, args []goja.Value) goja.Value {
	c := &toolCall{Call: call, site: r.captureCallSite()}
	var promise *goja.Promise
	promise, c.resolve, c.reject = r.vm.NewPromise()
	object := r.vm.ToValue(promise).(*goja.Object)
	r.installAwaitGuard(object)

	input := goja.Undefined()
	if len(args) > 0 {
		input = args[0]
	}
	if len(args) > 1 && !goja.IsUndefined(args[1]) && !isArrayCallbackArguments(args) {
		r.rejectCall(c, "TypeError", fmt.Sprintf("%s takes one object with all its arguments, and got %d values.", c.Tool, len(args)))
	} else {
		c.input.OnRejected = r.throwRejection
		r.sendCall(c, func() { r.realm.Encode(input, &c.input) })
	}
	return object
}

// isArrayCallbackArguments recognizes list.map(tools.a.b), which passes an index and the array as extra arguments.
func isArrayCallbackArguments(args []goja.Value) bool {
	list, isObject := args[len(args)-1].(*goja.Object)
	return len(args) == 3 && goja.IsNumber(args[1]) && isObject && list.ClassName() == "Array"
}

// sendCall runs encodeInput, and passes the call to World.Start once every promise in the input has settled.
func (r *Runner) sendCall(c *toolCall, encodeInput func()) {
	if exception := r.vm.Try(encodeInput); exception != nil {
		gojaunsafe.Must(c.reject(exception.Value()))
		return
	}
	c.Input = c.input.JSON
	switch limits := r.job.Limits; {
	case r.fatalErr != nil: // a built-in such as map may still call tools after abortRun
	case !c.input.IsComplete():
		r.sendCallWhenInputSettles(c)
	case len(c.Input) > int(limits.Result):
		r.rejectCall(c, "LimitError", limits.InputError().Error())
	case len(r.startedCalls) >= limits.Calls:
		r.abortRun(limits.CallsError())
	default:
		if err := r.checkBeforeCall(c); err != nil {
			r.abortRun(err)
			return
		}
		if c.Input == nil || string(c.Input) == "null" {
			c.Input = []byte("{}")
		}
		if c.input.HasNonFiniteNumber {
			r.addWarningOnce(fmt.Sprintf("NaN or Infinity in the input of %s.%s was written as null.", c.Namespace, c.Tool))
		}
		r.startedCalls = append(r.startedCalls, c)
		r.pendingCallCount++
		c.ID = len(r.startedCalls)
		if err := r.world.Start(c.Call, func() int { return r.findPosition(c.site[:]).Line }); err != nil {
			r.abortRun(err)
		}
		c.Input = nil
		c.input.JSON = nil
	}
}

func (r *Runner) sendCallWhenInputSettles(c *toolCall) {
	pending := c.input.NextPendingPromise()
	if pending == nil {
		r.sendCall(c, func() { r.realm.FillPlaceholders(&c.input) })
		return
	}
	retry := r.vm.ToValue(func(goja.FunctionCall) goja.Value {
		r.sendCallWhenInputSettles(c)
		return goja.Undefined()
	})
	r.callThen(pending, retry, retry)
}

// throwRejection throws the reason of a rejected promise that is nested in the value being encoded.
func (r *Runner) throwRejection(promise *goja.Promise) goja.Value {
	delete(r.unhandledRejections, promise)
	panic(promise.Result())
}

func (r *Runner) settleCall(event Event) error {
	if event.Call > len(r.startedCalls) || event.Call < 1 || r.startedCalls[event.Call-1] == nil {
		return fmt.Errorf("got a reply to call %d, which is not in flight", event.Call)
	}
	c := r.startedCalls[event.Call-1]
	r.startedCalls[event.Call-1] = nil
	r.pendingCallCount--
	return r.runTask(func() {
		decode := r.realm.Decode
		switch event.Reply.Kind {
		case run.ReplyError:
			r.rejectCallWithReply(c, event.Reply)
			return
		case run.ReplyText:
			decode = r.realm.DecodeText
		}
		if value, err := decode(event.Reply.Data); err != nil {
			r.rejectCall(c, "ToolError", fmt.Sprintf("%s.%s gave a result that cannot be read: %v", c.Namespace, c.Tool, err))
		} else {
			gojaunsafe.Must(c.resolve(value))
		}
	})
}

func (r *Runner) rejectCall(c *toolCall, name, message string) {
	gojaunsafe.Must(c.reject(r.newCallError(c, name, message)))
}

// rejectCallWithReply rejects c with a ToolError that has the message and the properties of reply.
func (r *Runner) rejectCallWithReply(c *toolCall, reply run.Reply) {
	failure := r.newCallError(c, "ToolError", string(reply.Data))
	for name, data := range rawjson.Members(reply.ErrorProperties) {
		if value, err := r.realm.Decode(data); err == nil {
			gojaunsafe.DefineData(failure, string(name), value)
		}
	}
	gojaunsafe.Must(c.reject(failure))
}

func (r *Runner) newCallError(c *toolCall, name, message string) *goja.Object {
	failure := r.realm.NewError("Error", message)
	gojaunsafe.DefineBuiltin(failure, "name", r.vm.ToValue(name))
	if r.errorSites == nil {
		r.errorSites = map[*goja.Object]callSite{}
	}
	r.errorSites[failure] = c.site
	return failure
}

// installAwaitGuard makes property reads on a tool call's promise throw a TypeError.
// Otherwise a missing await would silently yield undefined.
func (r *Runner) installAwaitGuard(promise *goja.Object) {
	if r.promiseGuard == nil {
		r.promiseGuard = r.vm.NewDynamicObject(&awaitGuard{r.vm, promise.Prototype()})
		_ = r.promiseGuard.SetPrototype(promise.Prototype())
	}
	_ = promise.SetPrototype(r.promiseGuard)
}

type awaitGuard struct {
	vm        *goja.Runtime
	prototype *goja.Object
}

func (g *awaitGuard) Get(name string) goja.Value {
	if name == "constructor" || name == "then" || name == "toJSON" || name != "toString" && g.prototype.Get(name) != nil {
		return nil
	}
	message := fmt.Sprintf("Cannot read '%s' of a promise", name)
	if name == "toString" {
		message = "Cannot use a promise as text"
	}
	panic(g.vm.NewTypeError("%s: await the tool call first.", message))
}

func (*awaitGuard) Has(string) bool             { return false }
func (*awaitGuard) Keys() []string              { return nil }
func (*awaitGuard) Set(string, goja.Value) bool { return false }
func (*awaitGuard) Delete(string) bool          { return true }
