package intl_test

import (
	"strings"
	"testing"
	"time"
)

func TestErrorMessages(t *testing.T) {
	for code, expected := range map[string]string{
		`(1).toLocaleString("th-TH")`:                                      `RangeError: The locale "th-TH" is not supported here; use one of cs, da, de,`,
		`(1).toLocaleString("de-Cyrl")`:                                    `RangeError: The locale "de-Cyrl" is not supported here; use one of de, de-AT, de-CH`,
		`(1).toLocaleString(["ar", "he"])`:                                 `RangeError: The locale "ar" is not`,
		`(1).toLocaleString("en-x-mine")`:                                  `RangeError: The locale "en-x-mine" is not`,
		`(1).toLocaleString("en_US")`:                                      `RangeError: Incorrect locale information provided: "en_US"; use a tag such as "en-US"`,
		`(1).toLocaleString("hi-u-nu-deva")`:                               `RangeError: The extension "nu-deva" of a locale is not supported here; use "hi"`,
		`(1).toLocaleString("en", {numberingSystem: "arab"})`:              `RangeError: numberingSystem "arab" is not supported here; leave it out or use "latn"`,
		`(1).toLocaleString("en", {style: "money"})`:                       `property style; use "decimal", "percent", "currency" or "unit"`,
		`new Date().toLocaleString("ja", {calendar: "japanese"})`:          `RangeError: calendar "japanese" is not supported here`,
		`new Date().toLocaleString("en", {timeZoneName: "longGeneric"})`:   `RangeError: timeZoneName "longGeneric" is not supported here; use "short"`,
		`new Date().toLocaleString("en", {timeZone: "Eastern"})`:           `RangeError: Invalid time zone specified: "Eastern"; use a name such as`,
		`new Intl.DateTimeFormat().formatRange(0)`:                         `TypeError: Intl.DateTimeFormat.prototype.formatRange needs a start and an end`,
		`new Intl.Collator("de", {collation: "phonebk"})`:                  `RangeError: collation "phonebk" is not supported here`,
		`new Intl.Collator("de", {usage: "search"})`:                       `RangeError: usage "search" in "de" is not supported here`,
		`new Intl.NumberFormat().formatRange(1, NaN)`:                      `RangeError: A range cannot start or end at NaN`,
		`new Intl.Locale("iw")`:                                            `RangeError: The language "iw" in an Intl.Locale is not supported here`,
		`new Intl.Locale("de-1996")`:                                       `RangeError: "-1996" in an Intl.Locale is not supported here; use "de"`,
		`new Intl.Locale("ja", {calendar: "japanese"})`:                    `RangeError: The extension "ca-japanese" of a locale is not supported here`,
		`new Intl.Locale("de").weekInfo`:                                   `RangeError: Intl.Locale's weekInfo is not supported here`,
		`(1).toLocaleString(new Intl.Locale("th"))`:                        `RangeError: The locale "th" is not supported here`,
		`new Intl.Locale("de").maximize()`:                                 `RangeError: Intl.Locale's maximize is not supported here`,
		`new Intl.DisplayNames("en", {type: "script"})`:                    `RangeError: Intl.DisplayNames of type "script" is not supported here`,
		`new Intl.Segmenter("ja", {granularity: "word"}).segment("東京都です")`: `RangeError: Finding the words of Chinese, Japanese`,
		`new Intl.DisplayNames("en", {type: "language"}).of("pt-BR")`:      `RangeError: The name of the language "pt-BR" is not supported here`,
		`Intl.supportedValuesOf("calendar")`:                               `RangeError: Intl.supportedValuesOf("calendar") is not supported here`,
		`"I".toLocaleLowerCase("lt")`:                                      `RangeError: toLocaleLowerCase in "lt" is not supported here`,
	} {
		if got := evaluateJSON(t, newRuntime(), code, "String(e)"); !strings.Contains(got, expected) {
			t.Errorf("%s\n got %s\nexpected %s", code, got, expected)
		}
	}
}

func TestScripts(t *testing.T) {
	setLocalZone(t, "Asia/Tokyo")
	for name, c := range map[string]struct{ code, expected string }{
		"uses the injected time source": {
			`[new Intl.DateTimeFormat("en-CA").format(), Date(), new Date()]`,
			`["2026-03-06","Fri Mar 06 2026 08:30:00 GMT+0900 (Japan Standard Time)","2026-03-05T23:30:00.000Z"]`,
		},
		"a list falls back to a supported locale": {`(1.5).toLocaleString(["th", "de"])`, `"1,5"`},
		"a change of locale between calls":        {`["de", "en", undefined, "de"].map(l => (1.5).toLocaleString(l))`, `["1,5","1.5","1.5","1,5"]`},
		"options that change between calls": {
			`(o => [0, 2].map(n => (o.minimumFractionDigits = n, (1).toLocaleString("en", o))))({})`, `["1","1.00"]`,
		},
		"reentrant formatting": {
			`(f => f.format({valueOf: () => f.format(12345).length}))(new Intl.NumberFormat())`, `"6"`,
		},
		"the sources after a currency code that both ends share": {
			`new Intl.NumberFormat("en", {style: "currency", currency: "CHF", maximumFractionDigits: 0}).formatRangeToParts(3, 5).map(p => p.source)`,
			`["shared","shared","startRange","shared","endRange"]`,
		},
		"an out-of-range exponent is not expanded": {`["1e999999999", "1e-999999999"].map(new Intl.NumberFormat().format)`, `["∞","0"]`},
		"an error truncates a long argument":       {`(() => { try { (1).toLocaleString("x".repeat(1e5)) } catch (e) { return e.message.length < 200 } })()`, `true`},
		"more formats than the cache holds": {
			`Array.from({length: 2100}, (_, i) => (1).toLocaleString("en", {minimumIntegerDigits: 1 + i % 21, minimumFractionDigits: i / 21, useGrouping: false})).at(-1).length`, `121`,
		},
	} {
		if got := evaluateJSON(t, newRuntime(), c.code, "String(e)"); got != c.expected {
			t.Errorf("%s\n got %s\nexpected %s", name, got, c.expected)
		}
	}
}

func TestRuntimesShareNoMutableState(t *testing.T) {
	evaluateJSON(t, newRuntime(), `[Intl.NumberFormat = Date.parse = Number.prototype.toLocaleString = null, Intl.supportedValuesOf("timeZone").fill("")]`, "throw e")
	const code = `[Intl.NumberFormat().format(1e3), Date.parse("1970"), (1e3).toLocaleString(), Intl.supportedValuesOf("timeZone")[0]]`
	if got := evaluateJSON(t, newRuntime(), code, "throw e"); got != `["1,000",0,"1,000","Africa/Abidjan"]` {
		t.Error(got)
	}
}

func TestEveryListedZoneLoads(t *testing.T) {
	const code = `Intl.supportedValuesOf("timeZone").filter(timeZone => Intl.DateTimeFormat("en", {timeZone}).resolvedOptions().timeZone !== timeZone)`
	if got := evaluateJSON(t, newRuntime(), code, "String(e)"); got != "[]" {
		t.Error(got)
	}
}

func TestUnnamedLocalZoneIsFormattedAsOffset(t *testing.T) {
	setLocalZone(t, "UTC")
	time.Local = time.FixedZone("Local", -3*60*60)
	got := evaluateJSON(t, newRuntime(), `[new Date(0).toTimeString(), new Date(0).toLocaleTimeString("en", {timeZoneName: "short"})]`, "String(e)")
	if got != `["21:00:00 GMT-0300 (GMT-03:00)","9:00:00 PM GMT-3"]` {
		t.Error(got)
	}
}
