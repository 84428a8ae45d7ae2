package formats

import (
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/truncate"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
)

// A tomlDateClass is a subclass of Date whose string and JSON forms are the source text, so that TOML.stringify
// preserves a local date, a local time and an offset.
type tomlDateClass struct {
	prototype *goja.Object
	textKey   *goja.Symbol
}

func (r *Realm) newTOMLDate(text string) (goja.Value, error) {
	instant, isValid := parseTOMLDate(text)
	if !isValid {
		return nil, fmt.Errorf("%s is not a valid date or time", truncate.Text(text, 80))
	}
	date, err := r.vm.New(r.vm.Get("Date"), r.vm.ToValue(instant.UnixMilli()))
	gojaunsafe.Must(err)
	if r.tomlDates == nil {
		r.tomlDates = &tomlDateClass{prototype: r.vm.CreateObject(date.Prototype()), textKey: goja.NewSymbol("source")}
		r.defineMethod(r.tomlDates.prototype, "toJSON", r.formatTOMLDate)
		r.defineMethod(r.tomlDates.prototype, "toString", r.formatTOMLDate)
	}
	gojaunsafe.Must(date.SetPrototype(r.tomlDates.prototype))
	gojaunsafe.Must(date.DefineDataPropertySymbol(r.tomlDates.textKey, r.texts.New(text), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	return date, nil
}

// formatTOMLDate returns the source text of the receiver, or its ISO form if the script has changed its time.
func (r *Realm) formatTOMLDate(call goja.FunctionCall) goja.Value {
	date := call.This.ToObject(r.vm)
	if text := date.GetSymbol(r.tomlDates.textKey); text != nil {
		instant, _ := parseTOMLDate(text.String())
		milliseconds := r.callMethod(date, "getTime").ToInteger()
		if milliseconds == instant.UnixMilli() {
			return text
		}
	}
	return r.callMethod(date, "toISOString")
}

// parseTOMLDate parses a date, a time or both. The defaults are 1970-01-01 and UTC.
func parseTOMLDate(text string) (instant time.Time, isValid bool) {
	normalized := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	if strings.IndexByte(normalized, ':') == len("15") {
		normalized = "1970-01-01T" + normalized
	}
	const minuteEnd = len("2006-01-02T15:04")
	if len(normalized) >= minuteEnd && normalized[minuteEnd-len(":04")] != ':' { // time.Parse accepts an hour of one digit
		return instant, false
	}
	if len(normalized) > minuteEnd && strings.HasPrefix(normalized[minuteEnd:], ":60") { // Date has no leap seconds
		normalized = normalized[:minuteEnd] + ":59" + normalized[minuteEnd+len(":60"):]
	}
	for _, layout := range [...]string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		instant, err := time.ParseInLocation(layout, normalized, time.UTC)
		if err == nil {
			return instant, true
		}
	}
	return instant, false
}
