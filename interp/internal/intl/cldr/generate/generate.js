// Generates ../data from the Unicode CLDR and the Intl API of Node.js 22: npm install && node generate.js
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildLocale } from "./locale.js";
import { flattenZones, loadSupplemental, zoneKeys } from "./source.js";

const LOCALES = `en en-AU en-CA en-GB en-IE en-IN en-NZ en-SG en-ZA cs da de de-AT de-CH el es es-419 es-AR es-CL es-CO
  es-MX es-US fi fr fr-BE fr-CA fr-CH hi hu id it ja ko nb nl nl-BE pl pt pt-PT ro ru sv tr uk vi zh zh-Hant zh-Hant-HK`.split(/\s+/);

/** @type {(name: string, table: unknown) => void} */
function writeTable(name, table) {
  writeFileSync(new URL(`../data/${name}.json.gz`, import.meta.url), gzipSync(JSON.stringify(table), { level: 9 }));
}

/** Maps each supported tag to its locale ID, such as de-DE and de-Latn-DE to de. */
function buildTagIndex() {
  /** @type {Record<string, string>} */
  const table = { no: "nb", "no-NO": "nb" };
  for (const id of LOCALES) {
    const { language, script, region } = new Intl.Locale(id).maximize();
    for (const tag of [id, `${language}-${region}`, `${language}-${script}`, `${language}-${script}-${region}`]) table[tag] ??= id;
  }
  return table;
}

function buildCurrencyDigits() {
  const codes = Object.keys(loadSupplemental("currencyData").currencyData.fractions).filter((code) => code.length === 3);
  return Object.fromEntries(
    codes.map((currency) => [currency, new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits]),
  );
}

/** Returns the language, script and region codes that other codes have replaced. */
function listDeprecatedCodes() {
  const { languageAlias, scriptAlias, territoryAlias } = loadSupplemental("aliases").metadata.alias;
  return Object.keys({ ...languageAlias, ...scriptAlias, ...territoryAlias }).filter((code) => !/-|^[A-Z]{3}$/.test(code));
}

function buildZones() {
  /** @type {Record<string, string>} */
  const ids = {};
  const aliases = Object.values(zoneKeys).map((zone) => zone._alias?.split(" ") ?? []);
  for (const names of aliases) {
    for (const name of names) ids[name.toLowerCase()] = names[0];
  }
  for (const timeZone of [...aliases.flat(), "PST", "CST", "IST", "JST", "BST", "AET"]) {
    if (/^(Etc\/Unknown|Factory)$/.test(timeZone)) {
      delete ids[timeZone.toLowerCase()];
      continue;
    }
    const resolved = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    if (resolved !== "UTC") ids[timeZone.toLowerCase()] = resolved;
  }
  ids["gmt"] = ids["etc/gmt"] = "Etc/UTC";
  /** @type {(time: string) => number} */
  const parseUnixSeconds = (time) => Date.parse(`${time}Z`) / 1000;
  /** @type {(offset: string | undefined) => number | undefined} */
  const parseOffsetSeconds = (offset) => (offset === undefined ? undefined : -Date.parse(`1970-01-01T00:00${offset.padEnd(6, ":00")}`) / 1000);
  const metazones = flattenZones(loadSupplemental("metaZones").metaZones.metazoneInfo.timezone).map(([name, uses]) => [
    name,
    uses.map((/** @type {import("./source.js").Tree} */ { usesMetazone: use }) => ({
      name: use._mzone,
      from: parseUnixSeconds(use._from ?? "1970-01-01 00:00"),
      to: parseUnixSeconds(use._to ?? "9999-12-31 23:59"),
      daylightOffset: use._from && parseOffsetSeconds(use._dstOffset), // ICU keeps Ireland on standard time until 1971
    })),
  ]);
  return { ids, metazones: Object.fromEntries(metazones), listed: Intl.supportedValuesOf("timeZone") };
}

/**
 * Returns whitespace, punctuation and symbols in collation order. Each is preceded by the level at which it differs
 * from the previous one, or 0 if they are equal. Characters that expand to several characters are omitted.
 */
function buildSymbolOrder() {
  const levels = /** @type {const} */ (["base", "accent", "variant"]).map((sensitivity) => new Intl.Collator("en", { sensitivity }).compare);
  const [primary, , full] = levels;
  const sorted = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code))
    .filter((c) => /\P{Cs}/u.test(c) && [...c.normalize("NFKD")].length === 1 && primary(c, "") > 0 && primary(c, "0") < 0)
    .sort(full);
  /** @type {(list: string[]) => string} */
  const encodeOrder = (list) => list.map((c, i) => `${levels.findIndex((compare) => compare(list[i - 1] ?? "", c)) + 1}${c}`).join("");
  const { compare } = new Intl.Collator("en", { ignorePunctuation: true });
  return { punctuation: encodeOrder(sorted.filter((c) => !compare(c, ""))), symbols: encodeOrder(sorted.filter((c) => compare(c, ""))) };
}

/** @type {(id: string) => string} Returns the CJK Unified Ideographs block in collation order. */
const buildHanOrder = (id) =>
  Array.from({ length: 0xa000 - 0x4e00 }, (_, i) => String.fromCodePoint(0x4e00 + i)).sort(new Intl.Collator(id).compare).join("");

for (const id of LOCALES) writeTable(id, buildLocale(id));
writeTable("index", { tags: buildTagIndex(), currencyDigits: buildCurrencyDigits() });
writeTable("outdated", listDeprecatedCodes());
writeTable("zones", buildZones());
writeTable("symbols", buildSymbolOrder());
writeTable("radicals", buildHanOrder("en"));
writeTable("pinyin", buildHanOrder("zh"));
