// A run is short and must be deterministic, so targets are never collected. ECMAScript permits this.
(function () {
  /** @param {unknown} target @param {string} className */
  function validateTarget(target, className) {
    if (Object(target) !== target && typeof target !== "symbol") throw new TypeError(`${className}: the target must be an object`);
  }

  class WeakRef {
    #target;
    /** @param {object} target */
    constructor(target) {
      validateTarget(target, "WeakRef");
      this.#target = target;
    }
    deref() { return this.#target; }
    get [Symbol.toStringTag]() { return "WeakRef"; }
  }

  class FinalizationRegistry {
    #tokens = new WeakSet();
    /** @param {unknown} cleanupCallback */
    constructor(cleanupCallback) {
      if (typeof cleanupCallback !== "function") throw new TypeError("FinalizationRegistry takes a function");
    }
    /** @param {object} target @param {unknown} _heldValue @param {object} [token] */
    register(target, _heldValue, token) {
      validateTarget(target, "FinalizationRegistry");
      if (token !== undefined) this.#tokens.add(token);
    }
    /** @param {object} token */
    unregister(token) { return this.#tokens.delete(token); }
    get [Symbol.toStringTag]() { return "FinalizationRegistry"; }
  }

  return { WeakRef, FinalizationRegistry };
});
