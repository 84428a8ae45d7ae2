package formats

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/numeral"
	"github.com/codemode/codemode/interp/internal/formats/csv"
	"github.com/codemode/codemode/interp/internal/gojaunsafe"
	"github.com/codemode/codemode/interp/internal/jsvalue"
)

type csvWriter struct {
	*Realm
	out                []byte
	delimiter, newline string
	escapeFormulas     bool
}

// stringifyCSV implements CSV.stringify(rows, options).
func (r *Realm) stringifyCSV(call goja.FunctionCall) goja.Value {
	const function = "CSV.stringify"
	options := r.readOptions(function, call.Argument(1), []string{"header", "delimiter", "newline", "escapeFormulas"}, "columns")
	w := csvWriter{
		Realm: r, delimiter: options.readDelimiter(","), newline: options.readString("newline", "\n"),
		escapeFormulas: options.readBoolean("escapeFormulas", true),
	}
	list := r.readSource(call.Argument(0))
	if list.kind != kindList {
		panic(r.vm.NewTypeError("%s takes an array of objects or of arrays", function))
	}
	rows := r.readElements(list)
	names := options.readNames("header")
	if names == nil {
		names = options.readNames("columns")
	}
	columns := r.listCSVColumns(rows, names)
	if len(columns.keys) > 0 && options.readBoolean("header", true) {
		cells := make([]source, len(columns.keys))
		for column, key := range columns.keys {
			cells[column] = source{kind: kindString, text: key}
		}
		w.writeRow(cells)
	}
	cells := make([]source, len(columns.keys))
	for index, record := range rows {
		switch record.kind {
		case kindList:
			w.writeRow(r.readElements(record))
		case kindMap:
			clear(cells)
			for _, entry := range r.readMembers(record) {
				if column := columns.findKey(entry.key); column >= 0 {
					cells[column] = entry.source
				}
			}
			w.writeRow(cells)
		default:
			panic(r.vm.NewTypeError("%s takes an array of objects or of arrays, and rows[%d] is neither", function, index))
		}
	}
	return r.vm.ToValue(gojaunsafe.AsString(w.out))
}

// listCSVColumns returns names or, if that is nil, the keys of all rows in order of first appearance.
func (r *Realm) listCSVColumns(rows []source, names []string) (columns keyList) {
	addKeys := func(keys ...string) {
		for _, key := range keys {
			if columns.findKey(key) < 0 {
				columns.appendKey(key)
			}
		}
	}
	if names != nil {
		addKeys(names...)
		if len(columns.keys) < len(names) {
			panic(r.vm.NewTypeError("The option header of CSV.stringify has a repeated name"))
		}
		return columns
	}
	for _, record := range rows {
		if record.kind == kindMap && isJavaScriptMap(record.object) {
			for _, entry := range r.readMembers(record) {
				addKeys(entry.key)
			}
		} else if record.kind == kindMap {
			addKeys(record.object.Keys()...)
		}
	}
	return columns
}

func (w *csvWriter) writeRow(cells []source) {
	start := len(w.out)
	isEmpty := true
	for column, cell := range cells {
		if column > 0 {
			w.out = append(w.out, w.delimiter...)
		}
		text := w.formatCell(cell)
		isEmpty = isEmpty && text == ""
		// Every detectable delimiter is quoted, so that a reader that assumes another one cannot split the cell.
		if strings.ContainsAny(text, csv.Delimiters+"\"\r\n") || strings.ContainsAny(text, w.delimiter) ||
			strings.TrimSpace(text) != text || len(w.out) == 0 && mayBePreamble(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.out = append(w.out, text...)
	}
	if isEmpty && len(cells) > 0 { // a reader skips the row unless its first cell is quoted
		w.out = append(append(w.out[:start], `""`...), strings.Repeat(w.delimiter, len(cells)-1)...)
	}
	w.out = append(w.out, w.newline...)
}

// mayBePreamble reports whether a reader may take the first cell for a byte-order mark, a sep= line or a Markdown fence.
func mayBePreamble(text string) bool {
	return strings.HasPrefix(text, "\uFEFF") || strings.HasPrefix(text, "```") || strings.EqualFold(text[:min(len(text), len("sep="))], "sep=")
}

func (w *csvWriter) formatCell(cell source) string {
	switch {
	case cell.object != nil:
		encoded := jsvalue.EncodedValue{ForLog: true, OnRejected: (*goja.Promise).Result}
		w.values.Encode(cell.object, &encoded)
		return string(encoded.JSON)
	case cell.kind == kindString && w.escapeFormulas && isFormula(cell.text):
		return "'" + cell.text
	}
	return cell.text
}

// isFormula reports whether a spreadsheet may evaluate text. A signed number is not a formula.
func isFormula(text string) bool {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return false
	case trimmed[0] == '+' || trimmed[0] == '-':
		mantissa, exponent, hasExponent := strings.Cut(strings.ToLower(strings.TrimSuffix(trimmed[1:], "%")), "e")
		isExponentValid := !hasExponent || mantissa != "" && numeral.IsDigits(numeral.TrimSign(exponent), 10)
		return strings.Trim(mantissa, "0123456789.,") != "" || !isExponentValid
	}
	return trimmed[0] == '=' || trimmed[0] == '@'
}
