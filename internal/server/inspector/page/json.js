// JSON is handled as text. JSON.parse would round large integers, reorder keys and drop repeated ones, and the user
// must see the exact input that will be sent.

/** Matches one token of JSON, including a string that is truncated at the end of the input. */
const jsonToken = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)|[{}[\],:]|[^\s"{}[\],:]+/g;

/**
 * Splits a compact object or array into its members.
 * @param {string} json
 * @returns {{key: string, value: string}[]} as JSON text; the key of an array element is ""
 */
function splitMembers(json) {
  const members = [];
  let depth = 0;
  let start = 0;
  let key = "";
  for (const { 0: token, index } of json.matchAll(jsonToken)) {
    if (token === "}" || token === "]") depth--;
    if (depth === 1 && token === ":") {
      key = json.slice(start, index);
      start = index + 1;
    }
    if ((depth === 1 && token === ",") || depth === 0) {
      if (start > 0 && index > start) members.push({ key, value: json.slice(start, index) });
      start = index + 1;
    }
    if (token === "{" || token === "[") depth++;
  }
  return members;
}

/** Returns the text of one member of an object. @param {string} json @param {string} name */
const getMember = (json, name) => splitMembers(json).find(({ key }) => key === `"${name}"`)?.value;

/** Returns the text of each element of an array. @param {string} json */
const splitElements = (json) => splitMembers(json).map(({ value }) => value);

/** Indents JSON without parsing it, which preserves number precision and key order. @param {string} json */
function indentJSON(json) {
  let depth = 0;
  let text = "";
  let previous = "";
  const formatNewline = () => "\n" + "  ".repeat(Math.min(depth, 30));
  for (const [token] of json.matchAll(jsonToken)) {
    const opened = previous === "{" || previous === "[";
    const closes = token === "}" || token === "]";
    depth += Number(opened) - Number(closes);
    text += (opened !== closes || previous === "," ? formatNewline() : previous === ":" ? " " : "") + token;
    previous = token;
  }
  return text;
}
