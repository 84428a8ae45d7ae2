(function () {
  /** @param {unknown} name */
  function normalizeName(name) {
    if (!/^[!#$%&'*+.^_`|~\w-]+$/.test(`${name}`)) throw new TypeError(`${JSON.stringify(`${name}`)} is not a valid header name`);
    return `${name}`.toLowerCase();
  }

  /** The error does not quote the value, which may be a secret. @param {unknown} name @param {unknown} value */
  function normalizeValue(name, value) {
    const text = `${value}`;
    let start = 0, end = text.length;
    while (start < end && " \t\r\n".includes(text[start])) start++;
    while (start < end && " \t\r\n".includes(text[end - 1])) end--;
    const trimmed = text.slice(start, end);
    if (/[\0\r\n\u0100-\uffff]/.test(trimmed)) throw new TypeError(`The value of the header ${name} has a line break, NUL or a character outside Latin-1`);
    return trimmed;
  }

  class Headers {
    /** @type {Map<string, string[]>} */
    #values = new Map();

    /** @param {any} [init] a Headers, an iterable of [name, value] pairs or an object */
    constructor(init = {}) {
      if (typeof init !== "object" || init === null) throw new TypeError("Headers takes an object or a list of [name, value] pairs");
      for (const entry of init[Symbol.iterator] ? init : Object.entries(init)) {
        const pair = typeof entry === "object" && entry?.[Symbol.iterator] ? [...entry] : [];
        if (pair.length !== 2) throw new TypeError("Each entry of Headers must be a [name, value] pair");
        this.append(pair[0], pair[1]);
      }
    }

    /** @param {unknown} name @param {unknown} value */
    append(name, value) {
      const key = normalizeName(name), values = this.#values.get(key) ?? [];
      values.push(normalizeValue(name, value));
      this.#values.set(key, values);
    }
    /** @param {unknown} name @param {unknown} value */
    set(name, value) { this.#values.set(normalizeName(name), [normalizeValue(name, value)]); }
    /** @param {unknown} name */
    get(name) {
      const key = normalizeName(name);
      return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
    }
    getSetCookie() { return [...this.#values.get("set-cookie") ?? []]; }
    /** @param {unknown} name */
    has(name) { return this.#values.has(normalizeName(name)); }
    /** @param {unknown} name */
    delete(name) { this.#values.delete(normalizeName(name)); }

    #listEntries() {
      return [...this.#values.keys()].sort().flatMap((name) =>
        (name === "set-cookie" ? this.getSetCookie() : [this.get(name)]).map((value) => [name, value]));
    }
    entries() { return this.#listEntries().values(); }
    keys() { return this.#listEntries().map(([name]) => name).values(); }
    values() { return this.#listEntries().map(([, value]) => value).values(); }
    /** @param {Function} callback @param {unknown} [receiver] */
    forEach(callback, receiver) { for (const [name, value] of this.#listEntries()) callback.call(receiver, value, name, this); }
    [Symbol.iterator]() { return this.entries(); }
    get [Symbol.toStringTag]() { return "Headers"; }
  }

  return { Headers };
});
