package interp

import (
	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
	"github.com/codemode/codemode/run"
)

// lookupJSON sends a lookup to the World and returns the response. An error is thrown in the script.
func (r *Runner) lookupJSON(op run.Op, input []byte) []byte {
	response, err := r.world.Lookup(run.LookupRequest{Op: op, Input: input})
	if err != nil {
		panic(r.realm.NewError("Error", err.Error()))
	}
	return response
}

func (r *Runner) lookupValue(op run.Op, input goja.Value) goja.Value {
	encoded := jsvalue.EncodedValue{OnRejected: r.throwRejection}
	if op == run.OpSessionSet {
		encoded.OnFunction = func() {
			panic(r.vm.NewTypeError("session.set cannot store a function, only JSON data. Store its result, or declare it again in the next script."))
		}
	}
	r.realm.Encode(input, &encoded)
	if !encoded.IsComplete() {
		panic(r.vm.NewTypeError("%s got a promise: await it first.", op))
	} else if limits := r.job.Limits; len(encoded.JSON) > int(limits.Result) {
		panic(r.realm.NewError("RangeError", limits.InputError().Error()))
	}
	if encoded.HasNonFiniteNumber && op == run.OpSessionSet {
		r.addWarningOnce("NaN or Infinity in a value of session.set was stored as null.")
	}
	value, err := r.realm.Decode(r.lookupJSON(op, encoded.JSON))
	if err != nil {
		panic(r.realm.NewError("Error", err.Error()))
	}
	return value
}

// searchTools implements search(options), search(query, options) and search(query, query, ...). query may be an array.
func (r *Runner) searchTools(c goja.FunctionCall) goja.Value {
	query := c.Argument(0)
	if goja.IsString(query) && goja.IsString(c.Argument(1)) {
		queries := make([]any, len(c.Arguments))
		for i, argument := range c.Arguments {
			queries[i] = argument
		}
		query = r.vm.NewArray(queries...)
	}
	if object, isObject := query.(*goja.Object); !isObject || object.ClassName() == "Array" {
		fields := r.vm.NewObject()
		if options, ok := c.Argument(1).(*goja.Object); ok {
			for _, name := range options.Keys() {
				gojaunsafe.Must(fields.Set(name, options.Get(name)))
			}
		}
		gojaunsafe.Must(fields.Set("query", query))
		query = fields
	}
	return r.lookupValue(run.OpSearch, query)
}

// sessionObject implements the global session. Assignment throws, because the property would not outlive the run.
type sessionObject struct {
	*Runner
	last goja.Value // cached, because it may be large
}

func (s *sessionObject) Get(name string) goja.Value {
	op := run.Op("session." + name)
	switch op {
	case run.OpSessionLast:
		if s.last == nil {
			s.last = s.lookupValue(op, s.vm.NewArray())
		}
		return s.last
	case run.OpSessionKeys:
		return s.newFunction(name, 0, func(goja.FunctionCall) goja.Value { return s.lookupValue(op, s.vm.NewArray()) })
	case run.OpSessionGet:
		return s.newFunction(name, 1, func(c goja.FunctionCall) goja.Value {
			if value := s.lookupValue(op, s.vm.NewArray(c.Argument(0).String())).ToObject(s.vm).GetIdx(0); value != nil {
				return value
			}
			return goja.Undefined()
		})
	case run.OpSessionSet:
		return s.newFunction(name, 2, func(c goja.FunctionCall) goja.Value {
			if goja.IsUndefined(c.Argument(1)) {
				s.lookupValue(run.OpSessionDelete, s.vm.NewArray(c.Argument(0).String()))
			} else {
				s.lookupValue(op, s.vm.NewArray(c.Argument(0).String(), c.Argument(1)))
			}
			return goja.Undefined()
		})
	case run.OpSessionDelete:
		return s.newFunction(name, 1, func(c goja.FunctionCall) goja.Value { return s.lookupValue(op, s.vm.NewArray(c.Argument(0).String())) })
	}
	return nil
}

func (s *sessionObject) Set(name string, _ goja.Value) bool {
	panic(s.vm.NewTypeError("session.%s = ... would be lost. Use session.set(%q, value), and session.get(%[2]q) later.", name, name))
}

func (*sessionObject) Has(name string) bool {
	return name == "get" || name == "set" || name == "delete" || name == "keys" || name == "last"
}

func (*sessionObject) Keys() []string     { return nil }
func (*sessionObject) Delete(string) bool { return false }
