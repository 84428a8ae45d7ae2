package csv_test

import (
	standard "encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/codemode/codemode/interp/internal/formats/csv"
)

// formatSheet returns the header and the rows of text, with "/" between cells and a space between rows.
func formatSheet(text string) string {
	sheet, err := csv.Parse(text, csv.Options{})
	if err != nil {
		return err.Error()
	}
	rows := []string{strings.Join(sheet.Names, "/")}
	for row := range sheet.CountRows() {
		var cells []string
		for column := range sheet.Names {
			cells = append(cells, sheet.ReadCell(row, column))
		}
		rows = append(rows, strings.Join(cells, "/"))
	}
	return strings.Join(rows, " ")
}

func TestVariantsReadLikeTheCleanFile(t *testing.T) {
	const expected = "name/price Bolt/1,50 Nut/0,20"
	for name, text := range map[string]string{
		"comma":               "name,price\nBolt,\"1,50\"\nNut,\"0,20\"\n",
		"semicolon":           "name;price\r\nBolt;1,50\r\nNut;0,20",
		"tab":                 "name\tprice\rBolt\t1,50\rNut\t0,20\r",
		"pipe":                "name|price\nBolt|1,50\nNut|0,20\n",
		"declared delimiter":  "sep=:\nname:price\nBolt:1,50\nNut:0,20\n",
		"all quoted":          "\"name\";\"price\"\n\"Bolt\";\"1,50\"\n\"\";\"\"\n\"Nut\";\"0,20\"\n",
		"empty rows":          "\n;\nname;price\n \nBolt;1,50\n;\nNut;0,20\n\n",
		"title":               "Price list, 2024\nname;price\nBolt;1,50\nNut;0,20\n",
		"padded title":        "Price list;\nname;price\nBolt;1,50\nNut;0,20\n",
		"separated titles":    "Prices\nExported today\n\nname;price\nBolt;1,50\nNut;0,20\n",
		"trailing delimiter":  "name;price;\nBolt;1,50;\nNut;0,20;\n",
		"empty first column":  ";name;price\n;Bolt;1,50\n;Nut;0,20\n",
		"space after comma":   "name, price\nBolt, \"1,50\"\nNut, \"0,20\"\n",
		"Markdown code block": "```csv\nname;price\nBolt;1,50\nNut;0,20\n```\n",
	} {
		if actual := formatSheet(text); actual != expected {
			t.Errorf("%s: got %q, expected %q", name, actual, expected)
		}
	}
}

func TestNoColumnOrRowIsLost(t *testing.T) {
	for text, expected := range map[string]string{
		"a,a,a_2,a\n1,2,3,4":             "a/a_3/a_2/a_4 1/2/3/4",
		",a,\n1,2,3":                     "column1/a/column3 1/2/3",
		"id,\n1,x\n2,y":                  "id/column2 1/x 2/y",
		"a,b,c\n1,2\n3":                  "a/b/c 1/2/ 3//",
		"note\nx\ny;z\nw":                "note x y;z w",
		"note\nx\ny;z;w":                 "note x y;z;w",
		"a,b,c\n1,2\nx,y;z;w":            "a/b/c 1/2/ x/y;z;w/",
		"name,\nAl,\nBo,note":            "name/column2 Al/ Bo/note",
		"a,tags\n1,x;y;z\n2,u;v;w":       "a/tags 1/x;y;z 2/u;v;w",
		"a\tb\n\"x\" y\t5\" disk":        "a/b \"x\" y/5\" disk",
		"Sales\n\ncountry,2024\nItaly,5": "country/2024 Italy/5",
	} {
		if actual := formatSheet(text); actual != expected {
			t.Errorf("%q: got %q, expected %q", text, actual, expected)
		}
	}
}

func TestAmbiguousOrInvalidTextNamesTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"a,b;c\n1,2;3":                 "line 1: the delimiter is ambiguous",
		"price\n1,50\n0,20":            "line 2: this row has 2 cells",
		"name\nSmith, John\nDoe, Jane": "line 2: this row has 2 cells",
		"tags\na;b\nc;d":               "{skipLines: 1}",
		"A,,B,\nw,x,y,z\n1,2,3,4":      "{skipLines: 1}",
		"a,b\n1,2\n3,4,5\n6,7":         "line 3: this row has 3 cells",
		"a,b\r\n1,\"x\r\n2,\"y\"\r\n":  "line 2: a quoted cell is not closed",
		"a\x00,\x00b\x00":              "UTF-16",
	} {
		if actual := formatSheet(text); !strings.Contains(actual, expected) {
			t.Errorf("%q: got %q, expected %q", text, actual, expected)
		}
	}
}

func TestCellsEqualThoseOfEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fragments := []string{"a", "é", ",", ",", "\n", `"`, `""`, `"b,` + "\n" + `"`}
	for range 5000 {
		text := "x"
		for range random.IntN(12) {
			text += strings.ReplaceAll(fragments[random.IntN(len(fragments))], "\n", "\nx") // no row is empty
		}
		reader := standard.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		expected, err := reader.ReadAll()
		if err != nil {
			continue
		}
		sheet, parseErr := csv.Parse(text, csv.Options{Delimiter: ",", NoHeader: true})
		if parseErr != nil {
			t.Fatalf("%q: %v", text, parseErr)
		}
		actual := make([][]string, sheet.CountRows())
		for row := range actual {
			for column := range sheet.CountCells(row) {
				actual[row] = append(actual[row], sheet.ReadCell(row, column))
			}
		}
		if !slices.EqualFunc(actual, expected, slices.Equal) {
			t.Fatalf("%q: got %q, expected %q", text, actual, expected)
		}
	}
}
