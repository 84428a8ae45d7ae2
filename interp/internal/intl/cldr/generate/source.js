// Reads CLDR's JSON packages.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** @typedef {Record<string, any>} Tree A subtree of CLDR's JSON, which has no published types. */

/** @type {(packageName: string, id: string, file: string) => Tree} */
export const loadMain = (packageName, id, file) => require(`cldr-${packageName}-full/main/${id}/${file}.json`).main[id];

/** @type {(file: string) => Tree} */
export const loadSupplemental = (file) => require(`cldr-core/supplemental/${file}.json`).supplemental;

/** @type {Tree} */
export const zoneKeys = require("cldr-bcp47/bcp47/timezone.json").keyword.u.tz;

/** @type {(tree: Tree, transform: (value: any, key: string) => unknown) => Tree} */
export const mapValues = (tree, transform) =>
  Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, transform(value, key)]));

/**
 * Returns the entries whose key is `prefix` followed by one word or number, with `prefix` removed from the key.
 * @type {(tree: Tree, prefix: string) => Tree}
 */
export const selectByPrefix = (tree, prefix) =>
  Object.fromEntries(
    Object.entries(tree)
      .filter(([key]) => key.startsWith(prefix) && /^-?\w+$/.test(key.slice(prefix.length)))
      .map(([key, value]) => [key.slice(prefix.length), value]),
  );

/**
 * Returns the texts by plural category, omitting those that equal the text for "other".
 * @type {(tree: Tree, prefix: string) => Tree}
 */
export function selectPluralForms(tree, prefix) {
  const forms = selectByPrefix(tree, `${prefix}-count-`);
  return mapValues(forms, (text, count) => (count !== "other" && !/\d/.test(count) && text === forms.other ? undefined : text));
}

/**
 * Returns the leaves of a tree of time zones, each with its full name, such as "Europe/Berlin".
 * @type {(tree: Tree, path?: string) => [string, any][]}
 */
export const flattenZones = (tree, path = "") =>
  Object.entries(tree).flatMap(([name, branch]) =>
    Array.isArray(branch) || branch._type ? [[path + name, branch]] : flattenZones(branch, `${path}${name}/`),
  );
