// Writes seeded random expressions with their results in Node.js, one JSON array per line: topic, zone, code, expected.
//
//	node sweep.mjs 1 1 | gzip -9n > node.jsonl.gz      the sample that go test checks
//	node sweep.mjs 1 1 duration | gzip -9n >> node.jsonl.gz   its last topic, which needs Node.js 24
//	node sweep.mjs 2 100 | gzip > /tmp/big.gz          a sweep, for go test -run Node -answers /tmp/big.gz
//	node sweep.mjs 2 100 date dateRange                only the topics named
import { readdirSync } from "node:fs";

let seed = Number(process.argv[2]);
const scale = Number(process.argv[3]);
function random() {
  seed = (seed + 0x6d2b79f5) | 0;
  let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
  t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
  return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
}
const randomInt = (low, high) => low + Math.floor(random() * (high - low + 1));
const pick = (list) => (typeof list === "string" ? pick(list.split(/\s+/)) : list[randomInt(0, list.length - 1)]);
const maybe = (chance, value) => (random() < chance ? value : undefined);
const randomArray = (low, high, make) => Array.from({ length: randomInt(low, high) }, make);
const toJSON = JSON.stringify;

const ids = readdirSync(new URL("../cldr/data", import.meta.url)).flatMap((f) => /^([a-z]{2}(?:-.*)?)\.json/.exec(f)?.[1] ?? []);
const randomLocale = () => (random() < 0.15 ? pick([undefined, "en-US", "default", "de-DE", "ja-JP", "zh-TW", "zh-HK", "pt-BR", "sv-SE", "EN-gb", "no", ["fr-FR", "en"], []]) : pick(ids));
const allZones = Intl.supportedValuesOf("timeZone");
const commonZones = `UTC America/New_York America/Los_Angeles America/Sao_Paulo Europe/London Europe/Dublin Europe/Berlin Asia/Kolkata
  Asia/Tokyo Australia/Sydney Australia/Lord_Howe Pacific/Auckland America/St_Johns`;
const randomZone = () => pick([pick(commonZones), pick(commonZones), pick(allZones), pick("utc GMT US/Pacific EST Etc/GMT+5 +05:30 -0800 +00 europe/kyiv CET")]);
// Up to 2025, so that future changes to time zone rules do not affect the results.
const randomInstant = () =>
  pick([randomInt(0, 1.76e9) * 1e3 + randomInt(0, 999), randomInt(1.6e9, 1.76e9) * 1e3 + randomInt(0, 999), randomInt(444444, 488888) * 36e5, randomInt(19000, 20400) * 864e5 + pick([0, 432e5])]);

function randomAmount() {
  const plain = pick([
    () => randomInt(0, 30),
    () => randomInt(0, 10 ** randomInt(1, 15)),
    () => randomInt(0, 1e6) / 10 ** randomInt(1, 8),
    () => random() * 10 ** randomInt(-8, 22),
    () => pick([1, 2, 5, 1.5, 2.5]) * 10 ** randomInt(-3, 15),
    () => pick([0, 0.5, 1.005, 999.5, 999999, 999950, 9.995, 99.5, NaN, Infinity]),
  ])();
  const sign = maybe(0.25, "-") ?? "";
  return random() < 0.04 ? pick([`${sign}${randomInt(0, 1e15)}${randomInt(0, 1e9)}n`, toJSON(`${sign}${randomInt(0, 1e15)}123456.${randomInt(0, 1e9)}`)]) : sign + plain;
}

const randomDigitOptions = () => ({
  minimumIntegerDigits: maybe(0.05, randomInt(1, 6)),
  minimumFractionDigits: maybe(0.15, randomInt(0, 3)),
  maximumFractionDigits: maybe(0.25, randomInt(0, 6)),
  minimumSignificantDigits: maybe(0.05, randomInt(1, 4)),
  maximumSignificantDigits: maybe(0.1, randomInt(1, 6)),
  roundingMode: maybe(0.1, pick("ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven")),
  roundingPriority: maybe(0.05, pick("auto morePrecision lessPrecision")),
  roundingIncrement: maybe(0.03, pick([2, 5, 10, 25, 50, 500, 7])),
  trailingZeroDisplay: maybe(0.05, "stripIfInteger"),
});

function randomNumberOptions() {
  const unit = () => pick(Intl.supportedValuesOf("unit"));
  const currency = {
    style: "currency",
    currency: pick([pick("USD EUR GBP JPY CHF CAD AUD INR BRL CNY KRW SEK TRY KWD usd BTC"), pick(Intl.supportedValuesOf("currency"))]),
    currencyDisplay: maybe(0.5, pick("code symbol narrowSymbol name")),
    currencySign: maybe(0.25, "accounting"),
  };
  const measure = {
    style: "unit",
    unit: pick([unit(), unit(), `${unit()}-per-${unit()}`, pick("percent kilometer-per-hour mile-per-gallon megabyte-per-second")]),
    unitDisplay: maybe(0.7, pick("long short narrow")),
  };
  return {
    ...pick([{}, { style: "percent" }, currency, currency, measure]),
    ...randomDigitOptions(),
    notation: maybe(0.35, pick("compact compact compact scientific engineering")),
    compactDisplay: maybe(0.3, "long"),
    useGrouping: maybe(0.1, pick([true, false, "always", "auto", "min2", "true"])),
    signDisplay: maybe(0.2, pick("never always exceptZero negative")),
  };
}

function randomDateOptions() {
  const style = () => pick("full long medium short");
  const digits = () => pick("numeric 2-digit");
  const width = () => pick("long short narrow");
  const [date, time] = pick([[0.8, 0], [0, 0.8], [0.85, 0.85], [0.4, 0.4]]);
  const fields = {
    weekday: maybe(date / 2, width()),
    era: maybe(date / 12, width()),
    year: maybe(date, digits()),
    month: maybe(date, pick([digits(), width(), "long", "short"])),
    day: maybe(date, digits()),
    dayPeriod: maybe(time / 12, width()),
    hour: maybe(time, digits()),
    minute: maybe(time, digits()),
    second: maybe(time / 2, digits()),
    fractionalSecondDigits: maybe(time / 10, randomInt(1, 3)),
    timeZoneName: maybe(0.25, pick("short long shortOffset longOffset")),
  };
  return {
    ...(random() < 0.2 ? { dateStyle: maybe(0.7, style()), timeStyle: maybe(0.7, style()) } : fields),
    hour12: maybe(0.25, pick([true, false])),
    hourCycle: maybe(0.1, pick("h11 h12 h23 h24")),
    timeZone: maybe(0.7, randomZone()),
  };
}

// Node.js takes the letters of a word in a pattern, such as the Spanish "de", for fields. These patterns have none.
function randomResolvedOptionsCall() {
  const instance = `new Intl.DateTimeFormat(${toJSON(pick("en-US en-GB en-IN ja-JP ko zh-TW tr"))}, ${toJSON(randomDateOptions())})`;
  return /[(├]/.test((0, eval)(`${instance}.format(0)`)) ? undefined : `${instance}.resolvedOptions()`;
}

const alphabets = {
  latin: "aAbBcChHiIoOsSyYzZ éÉèêäÄåÅöÖøØüÜñÑçÇßłŁčČšžőıİğşăâđơư",
  ascii: Array.from({ length: 95 }, (_, i) => String.fromCharCode(32 + i)).join(""),
  files: "aAbB00129 ._-",
  signs: "aA1 $€£₹+’'“…–—\u00a0\t😀🚀🧪✅🥲",
  cyrillic: "аАбеЕёЁиИйЙїґгяaz1",
  greek: "αΑάβσςωΩaz",
  east: "中文日本東京大学山田人得德楚处最冗あいカキ가나한국az1",
};
const randomWord = (alphabet) => randomArray(0, 5, () => pick([...alphabet])).join("");

function randomDateString() {
  const randomTwoDigits = (low, high) => String(randomInt(low, high)).padStart(2, "0");
  const year = () => pick([randomInt(1990, 2035), randomInt(1990, 2035), randomInt(1000, 9999), randomTwoDigits(0, 99)]);
  const month = () => pick("Jan February Mar March april MAY Jun July Aug Sept Oct. November Dec Foo");
  const day = () => pick([randomInt(1, 28), randomTwoDigits(1, 31), randomInt(0, 32)]);
  const clock = () => pick([`${randomTwoDigits(0, 24)}:${randomTwoDigits(0, 59)}`, `${randomTwoDigits(0, 23)}:${randomTwoDigits(0, 59)}:${randomTwoDigits(0, 60)}`, `${randomTwoDigits(0, 3)}:30:00.${randomInt(0, 10 ** randomInt(1, 10))}`, `${randomInt(0, 13)}:${randomTwoDigits(0, 59)}${pick([" AM", " pm", "PM", "\u202fPM"])}`, "24:00:00", `${randomInt(1, 12)} PM`, "10:00:00,123"]);
  const offset = () => pick(["", "", "", "Z", "z", " Z", "+01:00", "-0530", "+00", " +0100", " -08:00", " UTC", " GMT", " GMT+0200", " GMT-5", " UTC+05:30", " EST", " PDT", " CET", " (PST)", " +0000 UTC", "Z[UTC]", " "]);
  const date = pick([
    () => `${year()}-${randomTwoDigits(1, 12)}-${randomTwoDigits(1, 31)}`,
    () => `${randomInt(2020, 2027)}-${pick("03 10 11 04")}-${randomTwoDigits(1, 31)}`,
    () => `${year()}${pick("- / .")}${randomInt(0, 13)}${pick("- / .")}${day()}`,
    () => `${randomInt(1, 13)}${pick("/ / - .")}${day()}${pick("/ / - .")}${year()}`,
    () => `${pick(["", "Thu ", "Thursday, "])}${month()} ${day()}${pick([",", ",", "", "th,"])} ${year()}`,
    () => `${pick(["", "Tue, "])}${day()}${pick([" ", " ", "-", "/"])}${month()}${pick([" ", " ", "-", "/"])}${year()}`,
    () => pick([`${year()}`, `${year()}-${randomTwoDigits(0, 13)}`, `${month()} ${year()}`, `${month()} ${day()}`, "20240305", "1709632800000", "+012345-01-01", "-000001-01-01", "", "soon", "Q1 2024", "Item 5", "2024-W10"]),
  ])();
  let text = random() < 0.25 ? date : date + pick(["T", "T", " ", " ", ", ", " at "]) + clock() + offset();
  if (random() < 0.1) {
    const at = randomInt(0, text.length);
    text = text.slice(0, at) + pick(["", " ", ":", "-", "+", ".", "(", ")", "0", "T", "é"]) + text.slice(at + randomInt(0, 1));
  }
  return text;
}

// Property descriptors, error cases, and cases that the random generators rarely produce.
const fixed = [
  ...["Date", "Date.parse", "Date.prototype.toLocaleString", "Date.prototype.setHours", "Number.prototype.toLocaleString", "''.localeCompare", "Intl.Collator",
    "Intl.NumberFormat.supportedLocalesOf", "new Intl.Collator().compare", "Intl.ListFormat.prototype.format", "Intl.getCanonicalLocales"].map((f) => `[${f}.name, ${f}.length]`),
  ...["globalThis, 'Intl'", "globalThis, 'Date'", "Date, 'prototype'", "Date, 'parse'", "Intl, 'Collator'", "String.prototype, 'localeCompare'", "BigInt.prototype, 'toLocaleString'"]
    .map((target) => `(d => [d.writable, d.enumerable, d.configurable])(Object.getOwnPropertyDescriptor(${target}))`),
  `[String(Intl), String(new Intl.NumberFormat()), Object.keys(Intl), new Intl.Collator(), Intl.DateTimeFormat() instanceof Intl.DateTimeFormat]`,
  `(() => { class Money extends Intl.NumberFormat { n = 1 } const m = new Money("de"); return [m instanceof Money, m.n, m.format(1.5), m.format === m.format]; })()`,
  `(() => { class Day extends Date { n = 1 } const d = new Day("March 5, 2026"); return [d instanceof Day, d instanceof Date, d.n, d]; })()`,
  `[typeof Date(), new Date().constructor === Date, new Date(new Date(NaN)), new Date(new Date(5)), new Date(null), new Date(undefined), new Date(99, 0), new Date(2020, NaN), new Date(1e9, 0), new Date([2020, 1, 2]), new Date({toString: () => "2020-01-01 GMT+1"})]`,
  `[new Date(NaN).toLocaleString(), new Date(NaN).toString(), new Date(NaN).setHours(1), new Date(NaN).setFullYear(2020), new Date(8.64e15).toLocaleString(), new Date(-8.64e15).toLocaleString()]`,
  `[-1e14, -5e12, -2e12, 4e12, 3e14].map(t => [new Date(t).toString().split(" (")[0], new Date(t).toUTCString(), new Date(t).toLocaleString("en-US", {era: "short", timeZoneName: "short"}), new Date(t).getTimezoneOffset()])`,
  `[[1234.5, new Date(0), null, "a", [1e6]].toLocaleString("de", {timeZone: "UTC"}), new Float64Array([1234.5]).toLocaleString("fr"), (a => (a.push(a), a.toLocaleString()))([1e3])]`,
  `[null, undefined, true, "", " 12 ", "0x10", "1e3", "x", [5], {}, -0, "-0", 1e21, 5e-324, Object(7), new Date(5)].map(new Intl.NumberFormat().format)`,
  `[Object(1234.5).toLocaleString(), Object(12345n).toLocaleString("de"), (-0).toLocaleString(), (1e300).toLocaleString().length, (2n ** 2000n).toLocaleString().length]`,
  `[1e3.toLocaleString("en-UK"), new Date(0).toLocaleTimeString("en-u-hc-h23"), "a2".localeCompare("a10", "en-u-kn"), new Intl.Collator("de-u-kn-true-kf-upper").resolvedOptions(), new Intl.DateTimeFormat("en-u-ca-gregory-nu-latn").resolvedOptions()]`,
  `[Intl.getCanonicalLocales(["EN-us", "zh-hant-tw", "en-US"]), Intl.NumberFormat.supportedLocalesOf(["de", "xx"]), Intl.supportedValuesOf("unit"), Intl.supportedValuesOf("timeZone").length]`,
  `["a".localeCompare(), "a".localeCompare(null), "1".localeCompare(1), "".localeCompare("\\0"), "a".localeCompare("Á", "en", {usage: "search", sensitivity: "base"})]`,
  `[new Intl.ListFormat().format(new Set(["a", "b", "c"])), new Intl.ListFormat().resolvedOptions(), new Intl.RelativeTimeFormat().resolvedOptions(), new Intl.Segmenter().resolvedOptions()]`,
  `[0, 1, 2, 3, -1].map(i => new Intl.Segmenter().segment("a🍮").containing(i))`,
  `(1).toLocaleString("en_US")`, `(1).toLocaleString("")`, `(1).toLocaleString(null)`, `(1).toLocaleString([1])`, `(1).toLocaleString("en", null)`,
  `(1).toLocaleString("en", {style: "currency"})`, `(1).toLocaleString("en", {currency: "$"})`, `(1).toLocaleString("en", {style: "unit", unit: "bytes"})`,
  `(1).toLocaleString({maximumFractionDigits: 0})`, `Number.prototype.toLocaleString.call("1")`, `Date.prototype.toLocaleString.call({})`, `"".localeCompare.call(null)`,
  `new Intl.DateTimeFormat().format("2026-03-05")`, `new Intl.DateTimeFormat("en", {timeZone: "Mars/Base"})`, `new Intl.DateTimeFormat("en", {timeZone: "+24:00"})`,
  `new Intl.DateTimeFormat("en", {timeZone: ""})`, `new Intl.DateTimeFormat("en", {dateStyle: "long", hour: "numeric"})`, `new Intl.DateTimeFormat("en", {month: "full"})`,
  `Intl.NumberFormat.prototype.resolvedOptions.call({})`, `new Intl.ListFormat().format([1])`, `new Intl.NumberFormat().format(Symbol())`,
  `new Intl.DateTimeFormat().formatRange(0)`, `new Intl.DateTimeFormat().formatRange(0, NaN)`, `new Intl.DateTimeFormat().formatRangeToParts(new Date(0), new Date(1e9))`,
  `new Intl.NumberFormat().formatRange(undefined, 1)`, `new Intl.PluralRules().selectRange(1, NaN)`, `new Intl.PluralRules().selectRange(1n, 2)`,
  `new Intl.Locale()`, `new Intl.Locale("en", null)`, `Intl.Locale.prototype.language`, `[Intl.Locale.length, new Intl.Locale("en")]`,
  `(() => { class Tag extends Intl.Locale {} return [new Tag("de").language, 1.5.toLocaleString(new Tag("de"))]; })()`,
  `(1).toLocaleString("en", {style: "currency", currency: "ıa"})`,
  `["en-u-hc-h11", "en-u-hc-h24", "ja-u-hc-h12"].map(l => [undefined, true, false].map(hour12 => new Date(0).toLocaleTimeString(l, {hour12, timeZone: "UTC"})))`,
  `[[-0, 0], [-3, 3]].map(ends => new Intl.NumberFormat("en", {signDisplay: "never"}).formatRange(...ends))`,
  `[new Intl.NumberFormat("en", {style: "unit", unit: "percent-per-day"}).formatRange(1, 2), new Intl.NumberFormat("tr", {style: "percent", notation: "compact"}).formatRange(-50, -60)]`,
];
let nextFixed = 0;

const rangeParts = `.map(p => p.source + " " + p.type + "=" + p.value).join("|")`;

// Node.js reports the sources one character too early after a currency code that both ends share, as in "CHF 3–5".
function formatNumberRangeParts(code) {
  try {
    if (/shared currency=[^|]*\|startRange literal/.test((0, eval)(code + rangeParts))) return `${code}.map(p => p.type + "=" + p.value).join("|")`;
  } catch {} // the main loop records the error as the expected result
  return code + rangeParts;
}

const topics = {
  fixed: [fixed.length, () => fixed[nextFixed++ % fixed.length]],
  number: [2500, () => {
    const instance = `new Intl.NumberFormat(${toJSON(randomLocale())}, ${toJSON(randomNumberOptions())})`;
    return pick([`${instance}.format(${randomAmount()})`, `${instance}.format(${randomAmount()})`, `${instance}.formatToParts(${randomAmount()}).map(p => p.type + "=" + p.value).join("|")`,
      `(${randomAmount()}).toLocaleString(${toJSON(randomLocale())}, ${toJSON(maybe(0.7, randomNumberOptions()))})`, maybe(0.2, `${instance}.resolvedOptions()`) ?? `${instance}.format(${randomAmount()})`]);
  }],
  date: [2500, () => {
    const [tag, options] = [randomLocale(), randomDateOptions()];
    if (tag === "de-CH") delete options.era; // one such pattern crashes Node.js
    const args = `${toJSON(tag)}, ${toJSON(options)}`;
    return pick([`new Intl.DateTimeFormat(${args}).format(${randomInstant()})`, `new Date(${randomInstant()}).toLocale${pick(["", "Date", "Time"])}String(${args})`,
      `Intl.DateTimeFormat(${args}).formatToParts(${randomInstant()}).map(p => p.type + "=" + p.value).join("|")`,
      maybe(0.3, randomResolvedOptionsCall()) ?? `new Date(${randomInstant()}).toLocale${pick(["", "Date", "Time"])}String(${toJSON(randomLocale())})`]);
  }],
  collation: [800, () => {
    const alphabet = pick(Object.values(alphabets));
    const options = { numeric: maybe(0.3, true), sensitivity: maybe(0.4, pick("base accent case variant")), caseFirst: maybe(0.15, pick("upper lower false")), ignorePunctuation: maybe(0.15, true) };
    const args = `${toJSON(randomLocale())}, ${toJSON(options)}`;
    const words = randomArray(6, 6, () => randomWord(alphabet));
    return pick([`${toJSON(words)}.sort(new Intl.Collator(${args}).compare)`, `${toJSON(words)}.sort((a, b) => a.localeCompare(b))`,
      `${toJSON([...alphabet].sort(() => random() - 0.5).slice(0, 12))}.sort((a, b) => a.localeCompare(b, ${args}))`,
      `${toJSON(words[0])}.localeCompare(${toJSON(pick([words[0].toUpperCase(), words[0].normalize("NFD"), words[0].toLowerCase()]))}, ${args})`]);
  }],
  words: [800, () => pick([
    () => `new Intl.RelativeTimeFormat(${toJSON(randomLocale())}, ${toJSON({ style: maybe(0.6, pick("long short narrow")), numeric: maybe(0.5, "auto") })}).${pick("format format formatToParts")}(${pick([randomInt(-3, 3), randomInt(-30, 30), randomInt(-2e4, 2e4) / pick([1, 10, 16]), "-0", 0.999])}, ${toJSON(pick("year quarter months week days day hour minute second decade"))})`,
    () => `new Intl.ListFormat(${toJSON(randomLocale())}, ${toJSON({ type: pick("conjunction disjunction unit"), style: pick("long short narrow") })}).${pick("format formatToParts")}(${toJSON(randomArray(0, 5, () => pick("a Bo iglesia hielo hijo ocho 8 11 中")))})`,
    () => `new Intl.PluralRules(${toJSON(randomLocale())}, ${toJSON({ type: maybe(0.4, "ordinal"), minimumFractionDigits: maybe(0.2, randomInt(0, 2)), maximumSignificantDigits: maybe(0.1, randomInt(1, 3)) })}).${maybe(0.1, "resolvedOptions()") ?? `select(${pick([randomInt(-2, 125), randomInt(0, 5), randomInt(0, 300) / 10, 1e6])})`}`,
    () => `new Intl.DisplayNames(${toJSON(randomLocale())}, {type: "region"}).of(${toJSON(pick("US DE GB UK JP BR HK TR CI KR 419 QQ us USA"))})`,
    () => `new Intl.DisplayNames(${toJSON(randomLocale())}, {type: "language"}).of(${toJSON(pick("en de fr ja zh ar he sw uk DE pt"))})`,
    () => `new Intl.DisplayNames(${toJSON(randomLocale())}, {type: "currency"}).of(${toJSON(pick("USD EUR JPY usd BTC"))})`,
    () => `${toJSON(randomWord("iIİıßάΣσaé "))}.toLocale${pick("Upper Lower")}Case(${toJSON(pick([undefined, "tr", "tr-TR", "de", "el", "th"]))})`,
    () => `[...new Intl.Segmenter(${toJSON(randomLocale())}, {granularity: ${toJSON(pick("grapheme word sentence"))}}).segment(${toJSON(randomArray(0, 8, () => pick(["Hello", "it's", "3.14", "e\u0301", "👨‍👩‍👧", "🇩🇪", ". ", "? ", " ", " ", "\n", "a_b", "x-y", ", ", ":", "Mr.", "@", "한국"])).join(""))})].map(s => [s.segment, s.index, s.isWordLike])`,
  ])()],
  parse: [1500, () => `${pick(["Date.parse", "+new Date"])}(${toJSON(randomDateString())})`],
  clock: [700, () => {
    const day = `${randomInt(2018, 2024)}, ${pick([2, 3, 9, 10])}, ${randomInt(1, 31)}`;
    const setter = pick([`Hours(${randomInt(-2, 26)}, 30)`, `Date(${randomInt(-5, 35)})`, `Month(${randomInt(-1, 13)})`, `Minutes(${randomInt(-200, 200)})`, `FullYear(${randomInt(1990, 2025)}, 2)`, `Seconds(${randomInt(0, 9000)})`, "Milliseconds(1.5)", "Hours()"]);
    return pick([
      `Array.from({length: 35}, (_, i) => new Date(${randomInt(1975, 2025)}, ${pick([2, 3, 9, 10])}, i, ${randomInt(0, 3)}, 30) / 18e5).reduce((a, b) => a + b)`,
      `new Date(${day}, ${randomInt(0, 3)}, 30).set${setter}`,
      `new Date(${randomInstant()}).${pick("toString toString toTimeString toDateString toUTCString toISOString getTimezoneOffset")}()`,
    ]);
  }],
  dateRange: [1500, () => {
    const commonOptions = pick([{}, { month: "short", day: "numeric" }, { year: "numeric", month: "long" }, { hour: "numeric", minute: "2-digit" }]);
    const [tag, options] = [randomLocale(), maybe(0.1, commonOptions) ?? randomDateOptions()];
    if (tag === "de-CH") delete options.era;
    const start = randomInstant();
    const length = pick([0, 900, 5e4, 3e6, 2e7, 2e7, 8e7, 1e9, 1e9, 2e10, 1e11]);
    let end = start + randomInt(0, length) * (start > 1.6e12 || start > length && random() < 0.1 ? -1 : 1);
    if (random() < 0.03 && tag !== "de-CH") [end, options.timeZone] = [-1e14, "UTC"]; // another era
    const instance = `new Intl.DateTimeFormat(${toJSON(tag)}, ${toJSON(options)})`;
    return pick([`${instance}.formatRange(${start}, ${end})`, `${instance}.formatRangeToParts(${start}, ${end})${rangeParts}`]);
  }],
  numberRange: [1000, () => {
    const start = randomAmount();
    const ends = `${start}, ${pick([randomAmount(), randomAmount(), start, `Number(${start}) * 1.0001`, `Number(${start}) * 2`, randomInt(1, 5)])}`;
    const instance = `new Intl.NumberFormat(${toJSON(randomLocale())}, ${toJSON(randomNumberOptions())})`;
    const count = () => pick([randomInt(-2, 25), randomInt(0, 5), randomInt(0, 30) / 10, 1e6]);
    const rules = `new Intl.PluralRules(${toJSON(randomLocale())}, ${toJSON({ type: maybe(0.3, "ordinal"), maximumFractionDigits: maybe(0.2, 0) })})`;
    return maybe(0.15, `${rules}.selectRange(${count()}, ${count()})`) ?? pick([`${instance}.formatRange(${ends})`, formatNumberRangeParts(`${instance}.formatRangeToParts(${ends})`)]);
  }],
  locale: [200, () => {
    const extension = () => pick(["", "", "-u-hc-h23", "-u-kn", "-u-kn-true-kf-upper", "-u-nu-latn-ca-gregory", "-u-hc-h11-hc-h23"]);
    const options = {
      language: maybe(0.15, pick(["fr", "SW", "fil", "e", "en-US", ""])),
      script: maybe(0.15, pick(["Latn", "cyrl", "US", ""])),
      region: maybe(0.2, pick(["us", "419", "UK", "USA", "Latn"])),
      calendar: maybe(0.1, "gregory"),
      hourCycle: maybe(0.2, pick("h12 h23 h25")),
      caseFirst: maybe(0.1, pick("upper false")),
      numeric: maybe(0.2, pick([true, false, 0, "false"])),
    };
    const instance = `new Intl.Locale(${toJSON(pick([pick(ids), pick("TH ar-eg sr-latn-RS und und-US en_US")]) + extension())}, ${toJSON(options)})`;
    const usable = `new Intl.Locale(${toJSON(pick(ids) + extension())})`;
    return pick([
      `(l => [String(l), l.baseName, l.language, l.script, l.region, l.calendar, l.collation, l.hourCycle, l.caseFirst, l.numeric, l.numberingSystem])(${instance})`,
      `[Intl.getCanonicalLocales(${instance}), String(new Intl.Locale(${usable}, {region: "CH"}))]`,
      `(l => [new Date(${randomInstant()}).toLocaleString(l), (1234.5).toLocaleString([l]), "a2".localeCompare("a10", l), "i".toLocaleUpperCase(l)])(${usable})`,
    ]);
  }],
  duration: [Intl.DurationFormat ? 600 : 0, () => {
    const units = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");
    const options = { style: pick([undefined, "long", "short", "narrow", "digital"]), fractionalDigits: maybe(0.2, randomInt(0, 9)) };
    const duration = {}, sign = pick([1, 1, 1, -1]);
    for (const unit of units) {
      options[unit] = maybe(0.06, pick("long short narrow numeric numeric 2-digit"));
      options[unit + "Display"] = maybe(0.06, pick("auto always"));
      duration[unit] = maybe(0.35, (maybe(0.01, pick([-1, 0.5])) ?? sign) * pick([0, 1, 2, randomInt(0, 60), randomInt(0, 5000)]));
    }
    // Node.js gets the ninth decimal wrong, and joins a clock that has no hours to the text before it.
    if (/numeric|digit/.test(toJSON(options))) {
      duration.microseconds = duration.nanoseconds = options.hoursDisplay = undefined;
      if (/numeric|digit/.test([options.style, options.minutes, options.seconds])) options.hours = pick("numeric 2-digit");
    }
    const instance = `new Intl.DurationFormat(${toJSON(randomLocale())}, ${toJSON(options)})`;
    return maybe(0.1, `${instance}.resolvedOptions()`) ?? `${instance}.format(${toJSON(duration)})`;
  }],
};

const selectedTopics = process.argv.slice(4);
for (const [topic, [count, make]] of Object.entries(topics)) {
  if (count === 0 || (selectedTopics.length > 0 && !selectedTopics.includes(topic))) continue;
  const lines = [];
  for (let i = 0; i < count * scale; i++) {
    if (i % 50 === 0) process.env.TZ = pick(topic === "clock" && random() < 0.5 ? allZones : commonZones);
    const code = make();
    let expected;
    try {
      expected = toJSON((0, eval)(code)) ?? "undefined";
    } catch (error) {
      expected = `throws ${error.name}`;
    }
    lines.push(toJSON([topic, process.env.TZ, code, expected]));
  }
  console.log(lines.join("\n"));
}
