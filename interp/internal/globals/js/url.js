(/** @param {Host} host */ function (host) {
  /** @param {unknown} value */
  const toUSVString = (value) => `${value}`.toWellFormed();

  /** @param {string} part */
  const encodeFormComponent = (part) => encodeURIComponent(part).replace(/%20|[!'()~]/g, (match) =>
    match === "%20" ? "+" : "%" + match.charCodeAt(0).toString(16).toUpperCase());

  /** Unlike decodeURIComponent, it accepts a lone % and invalid UTF-8. @param {string} part */
  const decodeFormComponent = (part) => part.replaceAll("+", " ").replace(/(?:%[\da-f]{2})+/gi, (escapes) =>
    host.decode(new Uint8Array(host.encode(escapes.replaceAll("%", ""), "hex")), "utf8"));

  /** @param {string} query @returns {[string, string][]} */
  const parseQuery = (query) => (query[0] === "?" ? query.slice(1) : query).split("&").filter(Boolean).map((pair) => {
    const separatorIndex = pair.indexOf("=");
    return separatorIndex < 0 ? [decodeFormComponent(pair), ""] : [decodeFormComponent(pair.slice(0, separatorIndex)), decodeFormComponent(pair.slice(separatorIndex + 1))];
  });

  /** Loads params from query, and registers onChange to be called after each modification. @type {(params: URLSearchParams, query: string, onChange: () => void) => void} */
  let bindToURL;

  class URLSearchParams {
    /** @type {[string, string][]} */
    #pairs;
    /** @type {(() => void) | undefined} */
    #onChange;

    static {
      bindToURL = (params, query, onChange) => {
        params.#pairs = parseQuery(query);
        params.#onChange = onChange;
      };
    }

    /** @param {any} init */
    constructor(init = "") {
      if (typeof init !== "object") this.#pairs = parseQuery(toUSVString(init));
      else this.#pairs = Array.from(init?.[Symbol.iterator] ? init : Object.entries(init ?? {}), (/** @type {any} */ pair) => {
        const parts = typeof pair === "object" ? [...pair] : [];
        if (parts.length !== 2) throw new TypeError("Each query pair must be a [name, value] list");
        return [toUSVString(parts[0]), toUSVString(parts[1])];
      });
    }

    /** @param {[string, string][]} pairs */
    #setPairs(pairs) {
      this.#pairs = pairs;
      this.#onChange?.();
    }
    /** @param {unknown} name @param {unknown} [value] @returns {(pair: [string, string]) => boolean} */
    #createMatcher(name, value) {
      const expectedName = toUSVString(name);
      return (pair) => pair[0] === expectedName && (value === undefined || pair[1] === toUSVString(value));
    }

    get size() { return this.#pairs.length; }
    /** @param {string} name */
    get(name) { return this.#pairs.find(this.#createMatcher(name))?.[1] ?? null; }
    /** @param {string} name */
    getAll(name) { return this.#pairs.filter(this.#createMatcher(name)).map((pair) => pair[1]); }
    /** @param {string} name @param {string} [value] */
    has(name, value) { return this.#pairs.some(this.#createMatcher(name, value)); }

    /** @param {string} name @param {string} value */
    append(name, value) {
      this.#pairs.push([toUSVString(name), toUSVString(value)]);
      this.#setPairs(this.#pairs);
    }
    /** @param {string} name @param {string} [value] */
    delete(name, value) {
      const matches = this.#createMatcher(name, value);
      this.#setPairs(this.#pairs.filter((pair) => !matches(pair)));
    }
    /** @param {string} name @param {string} value */
    set(name, value) {
      const matches = this.#createMatcher(name), first = this.#pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = toUSVString(value);
      this.#setPairs(this.#pairs.filter((pair) => pair === first || !matches(pair)));
    }
    sort() { this.#setPairs(this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))); }

    /** @returns {Generator<[string, string]>} */
    *entries() { for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]]; }
    *keys() { for (const [name] of this) yield name; }
    *values() { for (const [, value] of this) yield value; }
    [Symbol.iterator]() { return this.entries(); }
    /** @param {(value: string, name: string, params: URLSearchParams) => void} callback @param {unknown} [thisArg] */
    forEach(callback, thisArg) { for (const [name, value] of this) callback.call(thisArg, value, name, this); }

    toString() { return this.#pairs.map(([name, value]) => `${encodeFormComponent(name)}=${encodeFormComponent(value)}`).join("&"); }
    get [Symbol.toStringTag]() { return "URLSearchParams"; }
  }

  /** @param {unknown} input @param {unknown} [base] */
  const tryParse = (input, base) => host.parseURL(`${input}`, base === undefined ? undefined : `${base}`);

  /** @param {unknown} input @param {unknown} [base] */
  function parseOrThrow(input, base) {
    const parts = tryParse(input, base);
    if (parts) return parts;
    throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
  }

  class URL {
    #components;
    /** @type {URLSearchParams | undefined} */
    #params;
    #paramsChanged = false;

    /** @param {unknown} input @param {unknown} [base] */
    constructor(input, base) { this.#components = parseOrThrow(input, base); }
    /** @param {unknown} input @param {unknown} [base] */
    static canParse(input, base) { return tryParse(input, base) !== null; }
    /** @param {unknown} input @param {unknown} [base] */
    static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null; }

    /** Serializes modified search parameters on read, so that many modifications cost one serialization. */
    #getComponents() {
      if (this.#paramsChanged) {
        this.#paramsChanged = false;
        this.#setComponent("search", `${this.#params}`);
      }
      return this.#components;
    }
    /** @param {URLComponent} part @param {string} value */
    #setComponent(part, value) { this.#components = host.setURLComponent(this.#getComponents().href, part, value) ?? this.#components; }
    #syncParams() {
      this.#paramsChanged = false;
      if (this.#params) bindToURL(this.#params, this.#components.search, () => { this.#paramsChanged = true; });
    }

    static {
      for (const part of /** @type {URLComponent[]} */ (["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"])) {
        Object.defineProperty(this.prototype, part, {
          configurable: true,
          /** @this {URL} */
          get() { return this.#getComponents()[part]; },
          /** @this {URL} @param {unknown} value */
          set(value) {
            this.#setComponent(part, `${value}`);
            if (part === "search") this.#syncParams();
          },
        });
      }
    }

    get href() { return this.#getComponents().href; }
    set href(value) {
      this.#components = parseOrThrow(value);
      this.#syncParams();
    }
    get origin() { return this.#components.origin; }
    get searchParams() {
      if (!this.#params) {
        this.#params = new URLSearchParams();
        this.#syncParams();
      }
      return this.#params;
    }
    toString() { return this.href; }
    toJSON() { return this.href; }
    get [Symbol.toStringTag]() { return "URL"; }
  }

  return { URL, URLSearchParams };
});
