//go:build integration

package integration

import (
	"testing"

	"github.com/codemode/codemode/catalog"
)

func TestTypesDeclareTheFormatGlobals(t *testing.T) {
	typeCheck(t, catalog.New(nil), nil, `
const cell: string = CSV.parse("")[0].name + CSV.parse("", {header: false})[0][0] + CSV.stringify([{a: 1}], {escapeFormulas: false});
const text: string = YAML.stringify(YAML.parseAll("")) + TOML.stringify(TOML.parse("")) + unifiedDiff("", "", {context: 1});
zlib.gunzipSync(zlib.gzipSync("a")).toString("utf8");
[...new DOMParser().parseFromString("", "text/html").querySelectorAll("a")].map(a => a.getAttribute("href"));
new Headers({a: "b"}).get("a");
// @ts-expect-error
const count: number = CSV.parse("")[0].count;
// @ts-expect-error
YAML.load("");
`)
}
