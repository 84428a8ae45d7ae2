(/** @param {Host} host */ function (host) {
  const { toByteView, concatBytes } = host.load("bytes");

  class Blob {
    #bytes;
    #type;

    /** @param {Iterable<unknown>} parts @param {{type?: string}} [options] */
    constructor(parts = [], options) {
      if (typeof parts !== "object") throw new TypeError("Blob takes a list of parts, as in new Blob([text])");
      this.#bytes = concatBytes(Array.from(parts, /** @returns {Uint8Array} */ (part) =>
        part instanceof Blob ? part.#bytes
        : ArrayBuffer.isView(part) || part instanceof ArrayBuffer ? toByteView(part, "A part")
        : new Uint8Array(host.encode(`${part}`, "utf8"))));
      this.#type = `${options?.type ?? ""}`.toLowerCase();
    }
    get size() { return this.#bytes.length; }
    get type() { return this.#type; }
    /** @param {number} [start] @param {number} [end] @param {string} [type] */
    slice(start, end, type) { return new Blob([this.#bytes.subarray(start, end)], { type }); }
    async text() { return host.decode(this.#bytes, "utf8"); }
    async bytes() { return this.#bytes.slice(); }
    async arrayBuffer() { return this.#bytes.slice().buffer; }
    get [Symbol.toStringTag]() { return "Blob"; }
  }

  return { Blob };
});
