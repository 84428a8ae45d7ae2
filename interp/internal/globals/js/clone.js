// The part of structuredClone that copies built-in objects. clone.go calls it.
(/** @param {Host} host */ function (host) {
  /** @type {Record<string, ErrorConstructor>} */
  const errorClasses = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
  const uncloneableTags = ["Promise", "WeakMap", "WeakSet", "WeakRef", "Symbol", "Generator", "URL", "URLSearchParams"];

  /** @param {any} value @returns {never} */
  function throwDataCloneError(value) {
    const description = typeof value === "object" ? `#<${value[Symbol.toStringTag]}>` : String(value);
    throw new (host.load("exception").DOMException)(`${description} could not be cloned.`, "DataCloneError");
  }

  /** Returns a copy without nested values, or undefined if value is not an instance of a built-in class. @param {any} value */
  function createShallowCopy(value) {
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof RegExp) return new RegExp(value.source, value.flags);
    if (value instanceof Error) {
      if (Reflect.get(value, Symbol.toStringTag) === "DOMException") return new (host.load("exception").DOMException)(value.message, value.name);
      return new (Object.hasOwn(errorClasses, value.name) ? errorClasses[value.name] : Error)(value.message);
    }
    if (value instanceof ArrayBuffer) return value.slice(0);
    if (value instanceof DataView) return new DataView(value.buffer.slice(0), value.byteOffset, value.byteLength);
    const tag = value[Symbol.toStringTag];
    if (ArrayBuffer.isView(value)) return new (Reflect.get(globalThis, tag))(value);
    if ([Number, String, Boolean, BigInt].some((wrapper) => value instanceof wrapper)) return Object(value.valueOf());
    if (tag === "Blob") return value.slice(0, value.size, value.type);
    if (typeof value === "function" || uncloneableTags.includes(tag) || value instanceof Iterator) throwDataCloneError(value);
  }

  /** @param {unknown} copy @param {any} value @param {(value: unknown) => unknown} clone */
  function copyContents(copy, value, clone) {
    if (copy instanceof Map) {
      for (const [key, item] of [...value]) copy.set(clone(key), clone(item));
    } else if (copy instanceof Set) {
      for (const item of [...value]) copy.add(clone(item));
    } else if (copy instanceof Error) {
      copy.stack = value.stack;
      if (Object.hasOwn(value, "cause")) Object.defineProperty(copy, "cause", { value: clone(value.cause), writable: true, configurable: true });
    }
  }

  return { throwDataCloneError, createShallowCopy, copyContents };
});
