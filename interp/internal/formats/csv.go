package formats

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/interp/internal/formats/csv"
)

// maxUncachedCellBytes is the length up to which decoding a cell on each access is cheaper than caching it.
const maxUncachedCellBytes = 128

// parseCSV implements CSV.parse(text, options).
func (r *Realm) parseCSV(call goja.FunctionCall) goja.Value {
	const function = "CSV.parse"
	text := r.readText(function, call.Argument(0))
	options := r.readOptions(function, call.Argument(1), []string{"header", "delimiter", "skipLines"}, "columns", "bom", "skipEmptyLines", "skip_empty_lines")
	headerOption := "header"
	if options.readValue(headerOption) == nil {
		headerOption = "columns" // the name in csv-parse
	}
	settings := csv.Options{Delimiter: options.readDelimiter(""), NoHeader: !options.readBoolean(headerOption, true), Names: options.readNames(headerOption)}
	if options.readValue("skipLines") != nil {
		settings.SkipLines = new(options.readCount("skipLines", 0))
	}
	sheet, err := csv.Parse(text, settings)
	if err != nil {
		panic(r.newSyntaxError("CSV", err.Line, err.Message))
	}
	if settings.NoHeader {
		return r.newCSVArrays(sheet)
	}
	return r.newCSVObjects(sheet)
}

func (o optionReader) readDelimiter(fallback string) string {
	delimiter := o.readString("delimiter", "")
	if strings.ContainsAny(delimiter, "\"\r\n") {
		panic(o.realm.vm.NewTypeError("The option delimiter of %s must not contain a quote or a line break", o.function))
	}
	if delimiter == "" {
		return fallback
	}
	return delimiter
}

func (r *Realm) newCSVArrays(sheet *csv.Sheet) goja.Value {
	rows := make([]goja.Value, sheet.CountRows())
	for index := range rows {
		cells := make([]goja.Value, sheet.CountCells(index))
		for column := range cells {
			cells[column] = r.texts.New(sheet.ReadCell(index, column))
		}
		rows[index] = r.arrays.New(cells)
	}
	return r.arrays.New(rows)
}

func (r *Realm) newCSVObjects(sheet *csv.Sheet) goja.Value {
	var longCells map[[2]int]goja.Value
	records := &table{realm: r, readCell: func(index, column int) goja.Value {
		if cached := longCells[[2]int{index, column}]; cached != nil {
			return cached
		}
		cell := sheet.ReadCell(index, column)
		value := r.texts.New(cell)
		if len(cell) > maxUncachedCellBytes && r.values.EnableViews {
			if longCells == nil {
				longCells = map[[2]int]goja.Value{}
			}
			longCells[[2]int{index, column}] = value
		}
		return value
	}}
	for _, name := range sheet.Names {
		records.appendKey(name)
	}
	rows := make([]goja.Value, sheet.CountRows())
	const batchSize = 128
	var batch []row
	for index := range rows {
		if index%batchSize == 0 {
			batch = make([]row, min(batchSize, len(rows)-index))
		}
		rows[index] = records.newRow(&batch[index%batchSize], index)
	}
	return r.arrays.New(rows)
}
