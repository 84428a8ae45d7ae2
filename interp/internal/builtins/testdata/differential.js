// Random calls of the methods that have fast paths. Each returns one line with the call and its result.
let state = 1;
const seed = (n) => { state = n * 7919 + 1; randomInt(2); randomInt(2); };
const randomInt = (n) => (state = (state * 48271) % 2147483647) % n;
const pick = (list) => list[randomInt(list.length)];
const randomList = (maxLength, generate) => Array.from({ length: randomInt(maxLength + 1) }, generate);

const serialize = (value) => JSON.stringify(value, (_, v) =>
  v === undefined ? "<undefined>" : typeof v === "string" ? escape(v) : Object.is(v, -0) ? "-0" : v);
const tryCall = (action) => { try { return action(); } catch (e) { return "throws " + e.name; } };

const asciiCharacters = [..."aaabbcAB12 _-.,\n\r"];
const unicodeCharacters = [...asciiCharacters, ..."éÉßſK漢\u00a0\u2028🍮🍮😀", "\ud83c", "\udf6e"];
function randomText(mayBeLong = true) {
  const letters = pick([asciiCharacters, unicodeCharacters]);
  const piece = () => randomList(9, () => pick(letters)).join("");
  return !mayBeLong || randomInt(3) ? piece() : piece() + piece() + piece() + piece() + piece() + piece();
}

function randomPattern(unicode, ignoreCase) {
  let groups = 0;
  // There are no surrogates outside the u flag, since goja's own search for a literal misses them.
  const atoms = ["a", "a", "b", "ab", "c", "A", "1", " ", ",", "é", "k", "s", unicode ? "🍮" : "漢", "\\d", "\\w", "\\s", "\\n",
    "[ab]", "[^a]", "[^,\\n]", "[a-c1]", "[é漢]", "[^]", "[\\w.]", ...(unicode ? [ignoreCase ? "\\p{Lt}" : "\\p{L}", "[🍮😀]"] : [])];
  // goja takes very long to compile these when case is ignored, so they are rare then.
  if (!ignoreCase || !randomInt(200)) atoms.push(".", ".", "\\W", "\\S", "\\D", unicode ? "\\P{Lu}" : "-");
  const quantifier = () => randomInt(2) ? "" : pick(["*", "+", "+", "?", "{2}", "{1,2}", "{2,}", "{0,3}"]) + pick(["", "", "?"]);
  const term = (depth, capture) => {
    switch (randomInt(depth > 1 ? 6 : 11)) {
      case 0: return pick(["^", "$", "\\b", "\\B"]);
      case 6: return "(?:" + choice(depth + 1, capture) + ")" + quantifier();
      case 7: case 8: return (!capture ? "(?:" : randomInt(3) ? (groups++, "(") : `(?<g${++groups}>`) + choice(depth + 1, capture) + ")" + quantifier();
      case 9: return pick(["(?=", "(?!", "(?<=", "(?<!"]) + choice(depth + 1, capture) + ")";
      case 10: if (groups) return `(?:\\${1 + randomInt(groups)})`;
    }
    return pick(atoms) + quantifier();
  };
  const sequence = (depth, capture) => term(depth, capture) + randomList(2, () => term(depth, capture)).join("");
  const choice = (depth, capture) => sequence(depth, capture) + (randomInt(4) ? "" : "|" + (randomInt(6) ? sequence(depth, capture) : ""));
  return choice(0, true);
}

function regexpCall() {
  const flags = [..."gimsuy"].filter((flag) => !randomInt(flag === "g" ? 2 : flag === "y" ? 8 : 3)).join("");
  const source = randomPattern(flags.includes("u"), flags.includes("i")), input = randomText(!source.includes("(")); // nested repeats take exponential time
  const regexp = new RegExp(source, flags);
  regexp.lastIndex = randomInt(3) ? 0 : randomInt(input.length + 2);
  const template = randomList(3, () => pick(["-", "é", "$&", "$1", "$2", "$01", "$10", "$0", "$$", "$`", "$'", "$<g1>", "$<x>", "$<", "$"])).join("");
  const limit = pick([undefined, undefined, undefined, 0, 1, 3, -1, "2"]);
  const match = (m) => m && [[...m], m.index, m.input, m.groups];
  const calls = {
    exec: () => [match(regexp.exec(input)), match(regexp.exec(input))],
    test: () => [regexp.test(input), regexp.test(input)],
    search: () => input.search(regexp),
    match: () => match(input.match(regexp)),
    matchAll: () => [...input.matchAll(regexp)].map(match),
    split: () => input.split(regexp, limit),
    template: () => input.replace(regexp, template),
    replacer: () => input.replace(regexp, (...all) => serialize(all)),
    replaceAll: () => input.replaceAll(regexp, template),
  };
  const name = pick(Object.keys(calls));
  return `/${escape(source)}/${flags} ${regexp.lastIndex} ${name} ${serialize([input, template, limit])} gives ${serialize([tryCall(calls[name]), regexp.lastIndex])}`;
}

function arrayCall() {
  const element = pick([() => randomInt(20) - 5, () => randomText(), () => pick([undefined, null, true, 1.5, 10n, "1", [2], randomInt(9)])]);
  const array = randomList(pick([3, 12, 30]), element), log = [];
  const key = (value) => String(value).length;
  const steps = {
    shift: () => array.shift(),
    unshift: () => array.unshift(...randomList(3, element)),
    push: () => array.push(...randomList(2, element)),
    concat: () => array.concat(...randomList(3, () => pick([element, () => randomList(3, element), () => [1, , 2], () => ({})])())),
    flat: () => [array, [, [1]], element()].flat(),
    flatMap: () => array.flatMap((value, i) => pick([value, [value, i], [], [[i]], [, i]])),
    pop: () => array.pop(),
    splice: () => array.splice(randomInt(4), randomInt(3), ...randomList(2, element)),
    grow: () => (array.length += 2),
    truncate: () => (array.length = randomInt(array.length + 1)),
    hole: () => delete array[randomInt(5)],
    sort: () => array.sort() === array,
    sortByKey: () => array.sort((a, b) => key(a) - key(b)) === array,
    sortByText: () => array.sort((a, b) => String(key(b) - key(a))) === array,
    toSorted: () => array.toSorted(),
    toSortedByKey: () => array.toSorted((a, b) => key(b) - key(a)),
    invalidComparator: () => array.sort("length"),
    lock: () => randomInt(4) || !!pick([Object.freeze, Object.seal, Object.preventExtensions])(array),
  };
  // goja's pop and truncation corrupt its element count, after which it does not detect holes.
  for (const name of pick([["pop", "truncate"], ["hole", "grow"]])) delete steps[name];
  const describe = (value) => Array.isArray(value) ? [value.length, Object.entries(value).map(([i, v]) => i + typeof v + v)] : typeof value + value;
  for (let i = 0; i < 8; i++) {
    const name = pick([...Object.keys(steps), "shift", "shift", "unshift"]);
    log.push(describe(array), name, describe(tryCall(steps[name])));
  }
  return serialize([log, describe(array)]);
}

function caseCall() {
  const input = randomText() + pick(["", "Σ", "İ", "\ud801\udc00", "\ud83a\udd22", "ǆ"]) + randomText();
  return serialize([input, input.toLowerCase(), input.toUpperCase()]);
}
