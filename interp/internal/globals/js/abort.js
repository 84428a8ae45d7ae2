(/** @param {Host} host */ function (host) {
  const { DOMException } = host.load("exception");

  /** @typedef {((event: Event) => void) | {handleEvent(event: Event): void}} Listener */

  class Event {
    /** @type {EventTarget | null} */
    target = null;
    defaultPrevented = false;
    /** @param {string} type @param {{cancelable?: boolean}} [options] */
    constructor(type, options) {
      this.type = `${type}`;
      this.cancelable = !!options?.cancelable;
    }
    preventDefault() { this.defaultPrevented = this.cancelable; }
  }

  class EventTarget {
    /** @type {Map<string, Map<Listener, {once: boolean}>>} */
    #listeners = new Map();

    /** @param {string} type @param {Listener} listener @param {{once?: boolean, signal?: AbortSignal}} [options] */
    addEventListener(type, listener, options) {
      const listeners = this.#listeners.get(type) ?? new Map();
      if (!listener || listeners.has(listener) || options?.signal?.aborted) return;
      this.#listeners.set(type, listeners.set(listener, { once: !!options?.once }));
      options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
    }
    /** @param {string} type @param {Listener} listener */
    removeEventListener(type, listener) { this.#listeners.get(type)?.delete(listener); }

    /** @param {Event} event */
    dispatchEvent(event) {
      const listeners = this.#listeners.get(event.type) ?? new Map();
      event.target = this;
      for (const [listener, { once }] of [...listeners]) {
        if (!listeners.has(listener)) continue;
        if (once) listeners.delete(listener);
        try {
          if (typeof listener === "function") listener.call(this, event);
          else listener.handleEvent(event);
        } catch (error) { // reported as uncaught, not thrown to the caller of dispatchEvent
          queueMicrotask(() => { throw error; });
        }
      }
      return !event.defaultPrevented;
    }
  }

  /** The abort reason of each aborted signal. @type {WeakMap<AbortSignal, unknown>} */
  const reasons = new WeakMap();

  /** @param {AbortSignal} signal @param {unknown} reason */
  function abortSignal(signal, reason = new DOMException("This operation was aborted", "AbortError")) {
    if (!signal.aborted) {
      reasons.set(signal, reason);
      signal.dispatchEvent(new Event("abort"));
    }
    return signal;
  }

  class AbortSignal extends EventTarget {
    /** @type {((event: Event) => void) | null} */
    #onabort = null;
    /** @param {Event} event */
    #callOnabort = (event) => this.#onabort?.call(this, event);

    get aborted() { return reasons.has(this); }
    get reason() { return reasons.get(this); }
    get onabort() { return this.#onabort; }
    set onabort(listener) {
      this.#onabort = listener;
      this.addEventListener("abort", this.#callOnabort);
    }
    throwIfAborted() { if (this.aborted) throw this.reason; }

    /** @param {unknown} [reason] */
    static abort(reason) { return abortSignal(new AbortSignal(), reason); }

    /** @param {number} ms */
    static timeout(ms) {
      const signal = new AbortSignal();
      setTimeout(() => abortSignal(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), ms);
      return signal;
    }

    /** @param {Iterable<AbortSignal>} signals */
    static any(signals) {
      const combined = new AbortSignal();
      for (const signal of signals) {
        if (signal.aborted) return abortSignal(combined, signal.reason);
        signal.addEventListener("abort", () => abortSignal(combined, signal.reason));
      }
      return combined;
    }
    get [Symbol.toStringTag]() { return "AbortSignal"; }
  }

  class AbortController {
    #signal = new AbortSignal();
    get signal() { return this.#signal; }
    /** @param {unknown} [reason] */
    abort(reason) { abortSignal(this.#signal, reason); }
    get [Symbol.toStringTag]() { return "AbortController"; }
  }

  return { Event, EventTarget, AbortSignal, AbortController };
});
