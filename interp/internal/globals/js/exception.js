(function () {
  /** @type {Record<string, number>} */
  const codes = {
    IndexSizeError: 1, InvalidCharacterError: 5, NotFoundError: 8, NotSupportedError: 9, InvalidStateError: 11,
    SyntaxError: 12, InvalidAccessError: 15, TypeMismatchError: 17, SecurityError: 18, NetworkError: 19,
    AbortError: 20, QuotaExceededError: 22, TimeoutError: 23, DataCloneError: 25,
  };

  class DOMException extends Error {
    /** @param {string | {name?: string, cause?: unknown}} options */
    constructor(message = "", options = "Error") {
      super(message, typeof options === "object" ? options : undefined);
      const value = String(typeof options === "object" ? options?.name ?? "Error" : options);
      Object.defineProperty(this, "name", { value, writable: true, configurable: true });
    }
    get code() { return Object.hasOwn(codes, this.name) ? codes[this.name] : 0; }
    get [Symbol.toStringTag]() { return "DOMException"; }
  }

  return { DOMException };
});
