// Builds one locale's table, in the shape of cldr.Locale.
import { flattenZones, loadMain, loadSupplemental, mapValues, selectByPrefix, selectPluralForms } from "./source.js";

/** @import { Tree } from "./source.js" */

const STYLES = ["full", "long", "medium", "short"];
const WIDTHS = ["abbreviated", "wide", "narrow"];

/** @type {(id: string) => Tree} */
export function buildLocale(id) {
  const language = id.split("-")[0];
  const cardinal = loadSupplemental("plurals")["plurals-type-cardinal"];
  return {
    numbers: buildNumbers(id),
    currencies: buildCurrencies(id),
    ...buildUnits(id),
    dates: buildDates(id, language),
    zones: buildZoneNames(id),
    relative: buildRelativeTimes(id),
    lists: buildListPatterns(id),
    ...buildDisplayNames(id),
    cardinal: parsePluralRules(cardinal[id] ?? cardinal[language]),
    ordinal: parsePluralRules(loadSupplemental("ordinals")["plurals-type-ordinal"][language]),
    pluralRanges: buildPluralRanges(language),
  };
}

/** @type {(id: string) => Tree} */
function buildNumbers(id) {
  const all = loadMain("numbers", id, "numbers").numbers;
  const decimal = all["decimalFormats-numberSystem-latn"];
  const currency = all["currencyFormats-numberSystem-latn"];
  /** @type {(patterns: Tree) => Tree[]} */
  const byMagnitude = (patterns) =>
    Array.from({ length: 20 }, (_, n) => selectPluralForms(patterns, `1${"0".repeat(n)}`)).filter((forms, n) => n < 3 || forms.other);
  return {
    symbols: all["symbols-numberSystem-latn"],
    minimumGrouping: Number(all.minimumGroupingDigits),
    decimal: decimal.standard,
    percent: all["percentFormats-numberSystem-latn"].standard,
    currency: currency.standard,
    accounting: currency.accounting,
    rangeSeparator: extractSeparator(all["miscPatterns-numberSystem-latn"].range),
    currencyName: selectPluralForms(currency, "unitPattern"),
    compactShort: byMagnitude(decimal.short.decimalFormat),
    compactLong: byMagnitude(decimal.long.decimalFormat),
    compactCurrency: byMagnitude(currency.short.standard),
  };
}

/** @type {(id: string) => Tree} */
function buildCurrencies(id) {
  return mapValues(loadMain("numbers", id, "currencies").numbers.currencies, (currency, code) => ({
    symbol: currency.symbol === code ? undefined : currency.symbol,
    narrow: currency["symbol-alt-narrow"],
    name: currency.displayName,
    names: selectPluralForms(currency, "displayName"),
    pattern: currency.pattern,
    decimal: currency.decimal,
    group: currency.group,
  }));
}

/** @type {(id: string) => Tree} */
function buildUnits(id) {
  const all = loadMain("units", id, "units").units;
  const simple = Intl.supportedValuesOf("unit");
  const widths = { long: all.long, short: all.short, narrow: all.narrow };
  return {
    per: mapValues(widths, (table) => table.per.compoundUnitPattern),
    units: mapValues(widths, (table) =>
      Object.fromEntries(
        Object.entries(table)
          .map(([key, unit]) => [key.replace(/^\w+-/, ""), unit])
          .filter(([name]) => name.split("-per-").every((/** @type {string} */ part) => simple.includes(part)))
          .map(([name, unit]) => [name, { patterns: selectPluralForms(unit, "unitPattern"), per: unit.perUnitPattern }]),
      ),
    ),
  };
}

/** @type {(id: string, language: string) => Tree} */
function buildDates(id, language) {
  const calendar = loadMain("dates", id, "ca-gregorian").dates.calendars.gregorian;
  const fields = loadMain("dates", id, "dateFields").dates.fields;
  const { appendItems, intervalFormats } = calendar.dateTimeFormats;
  /** @type {(table: Tree) => unknown[]} */
  const byWidth = (table) => WIDTHS.map((width) => Object.values(table[width]));
  /** @type {(table: Tree) => string[]} */
  const byStyle = (table) => STYLES.map((style) => table[style]);
  /** @type {(item: string, field: string) => string} */
  const buildAppendPattern = (item, field) => appendItems[item].replace("{2}", `'${fields[field].displayName}'`);
  const periodRules = loadSupplemental("dayPeriods").dayPeriodRuleSet;
  const periods = periodRules[id] ?? periodRules[language];
  /** @type {(hour: number) => string | undefined} */
  const findPeriod = (hour) =>
    Object.keys(periods).find((name) => {
      const from = parseInt(periods[name]._from);
      const before = parseInt(periods[name]._before);
      return from < before ? from <= hour && hour < before : from <= hour || hour < before;
    });
  return {
    months: byWidth(calendar.months.format),
    loneMonths: byWidth(calendar.months["stand-alone"]),
    weekdays: byWidth(calendar.days.format),
    loneWeekdays: byWidth(calendar.days["stand-alone"]),
    eras: ["eraAbbr", "eraNames", "eraNarrow"].map((width) => [calendar.eras[width][0], calendar.eras[width][1]]),
    periods: WIDTHS.map((width) => selectByPrefix(calendar.dayPeriods.format[width], "")),
    periodByHour: Array.from({ length: 24 }, (_, hour) => findPeriod(hour)),
    hasNoon: "noon" in periods,
    hourCycle: new Intl.DateTimeFormat(id, { hour: "numeric" }).resolvedOptions().hourCycle,
    dateStyles: byStyle(calendar.dateFormats),
    timeStyles: byStyle(calendar.timeFormats),
    joiners: byStyle(calendar["dateTimeFormats-atTime"].standard),
    formats: listDateFormats(id)
      .filter(([skeleton]) => /^[GyMEdBhHmsv]+$/.test(skeleton))
      .map(([skeleton, pattern]) => [skeleton, pattern.replace(".Y ", ".y ")]), // a data error in de-CH: Y is the week-based year
    append: {
      G: buildAppendPattern("Era", "era"),
      y: buildAppendPattern("Year", "year"),
      M: buildAppendPattern("Month", "month"),
      E: buildAppendPattern("Day-Of-Week", "weekday"),
      d: buildAppendPattern("Day", "day"),
      H: buildAppendPattern("Hour", "hour"),
      m: buildAppendPattern("Minute", "minute"),
      s: buildAppendPattern("Second", "second"),
      v: buildAppendPattern("Timezone", "zone"),
      a: `{0} ├'${fields.dayperiod.displayName}': {1}┤`,
      S: "{0} ├'F14': {1}┤",
    },
    intervals: mapValues(intervalFormats, (patterns, skeleton) => (skeleton === "intervalFormatFallback" ? undefined : normalizeIntervals(patterns))),
    intervalSeparator: extractSeparator(intervalFormats.intervalFormatFallback),
    intervalJoiner: calendar.dateTimeFormats.medium,
  };
}

/**
 * Returns one skeleton's interval patterns, keyed by the canonical letter of each field.
 * @type {(patterns: Tree) => Tree}
 */
const normalizeIntervals = ({ G, y, M, d, a, B, h, H, m }) => ({ G, y, M, d, a: B ?? a, H: H ?? h, m });

/**
 * Returns the text between {0} and {1} in a range pattern.
 * @type {(pattern: string) => string}
 */
function extractSeparator(pattern) {
  const match = /^\{0\}(.+)\{1\}$/.exec(pattern);
  if (!match) throw new Error(`range pattern ${pattern} does not have the form {0}SEPARATOR{1}`);
  return match[1];
}

/**
 * Returns [skeleton, pattern] pairs in tie-breaking order: the locale's own, then the inherited ones.
 * @type {(id: string) => [string, string][]}
 */
function listDateFormats(id) {
  const parent = loadSupplemental("parentLocales").parentLocales.parentLocale[id] ?? (id.replace(/-?\w+$/, "") || "und");
  const all = loadMain("dates", id, "ca-gregorian").dates.calendars.gregorian.dateTimeFormats.availableFormats;
  const inherited = (id === "und" ? [] : listDateFormats(parent)).filter(([skeleton, pattern]) => all[skeleton] === pattern);
  const own = Object.entries(all).filter(([skeleton]) => !inherited.some(([other]) => other === skeleton));
  return [...own.sort(([a], [b]) => (a < b ? -1 : 1)), ...inherited];
}

/** @type {(id: string) => Tree} */
function buildZoneNames(id) {
  const all = loadMain("dates", id, "timeZoneNames").dates.timeZoneNames;
  /** @type {(names: Tree | undefined) => string[]} */
  const listStandardAndDaylight = (names) => ["standard", "daylight"].map((kind) => names?.[kind]?.replace("∅∅∅", "") ?? "");
  const named = [...flattenZones(all.zone), ...Object.entries(all.metazone)].filter(([, zone]) => zone.long || zone.short);
  return {
    offset: all.hourFormat.split(";").map((/** @type {string} */ hours) => all.gmtFormat.replace("{0}", hours)),
    names: Object.fromEntries(named.map(([name, zone]) => [name, [listStandardAndDaylight(zone.short), listStandardAndDaylight(zone.long)]])),
  };
}

/** @type {(id: string) => Tree} */
function buildRelativeTimes(id) {
  const supportedField = /^(year|quarter|month|week|day|hour|minute|second)(-short|-narrow)?$/;
  return mapValues(loadMain("dates", id, "dateFields").dates.fields, (field, name) =>
    supportedField.test(name)
      ? {
          words: selectByPrefix(field, "relative-type-"),
          future: selectPluralForms(field["relativeTime-type-future"], "relativeTimePattern"),
          past: selectPluralForms(field["relativeTime-type-past"], "relativeTimePattern"),
        }
      : undefined,
  );
}

/** @type {(id: string) => Tree} */
function buildListPatterns(id) {
  const all = loadMain("misc", id, "listPatterns").listPatterns;
  return Object.fromEntries(
    Object.entries({ conjunction: "standard", disjunction: "or", unit: "unit" }).flatMap(([type, key]) =>
      Object.entries({ long: "", short: "-short", narrow: "-narrow" }).map(([style, suffix]) => {
        const { 2: pair, ...rest } = all[`listPattern-type-${key}${suffix}`];
        return [`${type}-${style}`, { pair, ...rest }];
      }),
    ),
  );
}

/** @type {(id: string) => Tree} */
function buildDisplayNames(id) {
  const { languages } = loadMain("localenames", id, "languages").localeDisplayNames;
  return {
    regions: selectByPrefix(loadMain("localenames", id, "territories").localeDisplayNames.territories, ""),
    languages: mapValues(languages, (name, code) => (code.length === 2 && Intl.getCanonicalLocales(code)[0] === code ? name : undefined)),
  };
}

/** @type {(language: string) => Tree} */
function buildPluralRanges(language) {
  const all = Object.entries(loadSupplemental("pluralRanges").plurals[language]).filter(([, category]) => category !== "other");
  return Object.fromEntries(all.map(([key, category]) => [key.replace(/pluralRange-start-|end-/g, ""), category]));
}

/**
 * Parses plural rules into a list of alternatives, each a conjunction of conditions.
 * @type {(table: Tree) => Tree[]}
 */
function parsePluralRules(table) {
  /** @type {(text: string) => Tree} */
  const parseCondition = (text) => {
    const [, operand, modulus, sign, ranges] = /^(\w)(?: % (\d+))? (!?=) (.+)$/.exec(text) ?? [];
    const bounds = ranges.split(",").map((range) => range.split("..").map(Number));
    return { operand, modulus: Number(modulus ?? 0), not: sign === "!=", ranges: bounds.map(([low, high]) => [low, high ?? low]) };
  };
  return Object.entries(selectByPrefix(table, "pluralRule-count-"))
    .filter(([category]) => category !== "other")
    .sort(([a], [b]) => (a < b ? -1 : 1)) // ICU's order, which matters if two rules match
    .flatMap(([category, rule]) =>
      rule.split(" @")[0].split(" or ").map((/** @type {string} */ all) => ({ category, conditions: all.split(" and ").map(parseCondition) })),
    );
}
