package interp

import (
	"fmt"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

// A logBuffer keeps the first and the last log lines that fit in limits.logs.
// The last lines show how far a script ran.
type logBuffer struct {
	headLogs, tailLogs   []string
	headBytes, tailBytes int
	droppedLogCount      int
}

// consoleObject implements the global console. It creates each method on first access.
type consoleObject struct {
	*Runner
	methods map[string]goja.Value
	counts  map[string]int
}

func (c *consoleObject) Get(name string) goja.Value {
	if method := c.methods[name]; method != nil || !c.Has(name) {
		return method
	}
	prefix := ""
	if name == "warn" || name == "error" {
		prefix = "[" + name + "] "
	}
	c.Set(name, c.newFunction(name, 0, func(call goja.FunctionCall) goja.Value {
		switch args := call.Arguments; name {
		case "time", "timeEnd", "timeLog", "groupEnd", "clear":
		case "count":
			c.incrementCounter(c.formatLabel(call.Argument(0)))
		case "countReset":
			delete(c.counts, c.formatLabel(call.Argument(0)))
		case "assert":
			if !call.Argument(0).ToBoolean() {
				c.appendLog("Assertion failed: " + c.formatLogArguments(args[min(1, len(args)):]))
			}
		case "dir", "table":
			c.appendLog(c.inspectValue(call.Argument(0)))
		default:
			c.appendLog(prefix + c.formatLogArguments(args))
		}
		return goja.Undefined()
	}))
	return c.methods[name]
}

func (c *consoleObject) formatLabel(value goja.Value) string {
	if goja.IsUndefined(value) {
		return "default"
	}
	return c.inspectValue(value)
}

func (c *consoleObject) incrementCounter(label string) {
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[label]++
	c.appendLog(fmt.Sprintf("%s: %d", label, c.counts[label]))
}

func (*consoleObject) Has(name string) bool {
	switch name {
	case "log", "info", "debug", "warn", "error", "trace", "dir", "table", "assert", "count", "countReset",
		"group", "groupCollapsed", "groupEnd", "time", "timeEnd", "timeLog", "clear":
		return true
	}
	return false
}

func (c *consoleObject) Set(name string, method goja.Value) bool {
	if c.methods == nil {
		c.methods = map[string]goja.Value{}
	}
	c.methods[name] = method
	return true
}

func (*consoleObject) Keys() []string     { return nil }
func (*consoleObject) Delete(string) bool { return false }

// formatLogArguments joins args with spaces, after substituting format specifiers such as %s.
func (r *Runner) formatLogArguments(args []goja.Value) string {
	var line strings.Builder
	for i := 0; i < len(args); i++ {
		if i > 0 {
			line.WriteByte(' ')
		}
		text := r.inspectValue(args[i])
		for isFormatString := i == 0 && len(args) > 1 && goja.IsString(args[0]); isFormatString; {
			percentIndex := strings.IndexByte(text, '%')
			if percentIndex < 0 || percentIndex+1 == len(text) {
				break
			}
			line.WriteString(text[:percentIndex])
			switch verb := text[percentIndex+1]; {
			case verb == '%':
				line.WriteByte('%')
			case i+1 < len(args) && strings.IndexByte("sdifoOjc", verb) >= 0:
				i++
				line.WriteString(r.formatSpecifier(verb, args[i]))
			default:
				line.WriteString(text[percentIndex : percentIndex+2])
			}
			text = text[percentIndex+2:]
		}
		line.WriteString(text)
	}
	return line.String()
}

func (r *Runner) formatSpecifier(verb byte, value goja.Value) string {
	switch {
	case verb == 'c':
		return ""
	case verb == 'i' && !goja.IsBigInt(value):
		return r.vm.ToValue(math.Trunc(value.ToFloat())).String()
	}
	return r.inspectValue(value)
}

// inspectValue formats value for a log line. Objects are written as compact JSON.
func (r *Runner) inspectValue(value goja.Value) string {
	object, isObject := value.(*goja.Object)
	if !isObject {
		return value.String()
	}
	if _, callable := goja.AssertFunction(object); callable {
		return "[Function " + getStringProperty(object, "name") + "]"
	}
	if object.ClassName() == "Error" {
		return getStringProperty(object, "name") + ": " + getStringProperty(object, "message")
	}
	encoded := jsvalue.EncodedValue{ForLog: true, OnRejected: (*goja.Promise).Result}
	r.realm.Encode(value, &encoded)
	return string(encoded.JSON)
}

// getStringProperty returns the property as a string, or "" if it is missing or undefined.
func getStringProperty(object *goja.Object, name string) string {
	if value := object.Get(name); value != nil && !goja.IsUndefined(value) {
		return value.String()
	}
	return ""
}

func (r *Runner) appendLog(line string) {
	limit := int(r.job.Limits.Logs)
	if remainingBytes := limit*3/4 - r.headBytes; r.tailLogs == nil && (len(line) < remainingBytes || remainingBytes > limit/4) {
		line = truncate.Text(line, remainingBytes)
		r.headLogs = append(r.headLogs, line)
		r.headBytes += len(line) + 1
		if r.OnLog != nil {
			r.OnLog(line)
		}
		return
	}
	line = truncate.Text(line, limit-r.headBytes)
	if r.OnTailLog != nil {
		r.OnTailLog(line)
	}
	r.tailLogs = append(r.tailLogs, line)
	r.tailBytes += len(line) + 1
	for len(r.tailLogs) > 1 && r.headBytes+r.tailBytes > limit {
		r.tailBytes -= len(r.tailLogs[0]) + 1
		r.tailLogs = r.tailLogs[1:]
		r.droppedLogCount++
	}
}

func (r *Runner) collectLogs() []string {
	if r.droppedLogCount > 0 {
		r.headLogs = append(r.headLogs, fmt.Sprintf("[%d logs truncated (limits.logs)]", r.droppedLogCount))
	}
	return append(r.headLogs, r.tailLogs...)
}
