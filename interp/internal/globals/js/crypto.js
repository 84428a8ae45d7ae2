(/** @param {Host} host */ function (host) {
  const { toByteView, concatBytes } = host.load("bytes");

  /** @param {string} message @param {string} name */
  const createDOMException = (message, name) => new (host.load("exception").DOMException)(message, name);

  /** @param {string} algorithm @param {Uint8Array} bytes @param {Uint8Array} [key] */
  function digest(algorithm, bytes, key) {
    const hash = host.digest(`${algorithm}`.toLowerCase().replace("-", ""), bytes, key);
    if (!hash) throw createDOMException(`Unrecognized algorithm name ${algorithm}. These are known: SHA-1, SHA-256, SHA-384, SHA-512, MD5`, "NotSupportedError");
    return hash;
  }

  /** @typedef {string | {name: string, hash?: string | {name: string}}} Algorithm */

  /** @param {Algorithm | undefined} algorithm */
  const getAlgorithmName = (algorithm) => `${typeof algorithm === "object" ? algorithm.name : algorithm}`.toUpperCase();

  /** @param {string} feature */
  const createUnsupportedError = (feature) => createDOMException(`${feature} is not supported. crypto.subtle has digest, and importKey, sign and verify for a raw HMAC key`, "NotSupportedError");

  /** @param {unknown} data @param {string} [encoding] */
  const copyToBuffer = (data, encoding) => host.load("buffer").Buffer.from(typeof data === "string" ? data : toByteView(data, "Data that is not a string"), encoding);

  /** @type {WeakMap<object, {hash: string, secret: Uint8Array, usages: string[]}>} */
  const keys = new WeakMap();

  /** @param {string} usage @param {Algorithm} algorithm @param {object} key @param {unknown} data */
  function computeHMAC(usage, algorithm, key, data) {
    const keyData = keys.get(key);
    if (getAlgorithmName(algorithm) !== "HMAC") throw createUnsupportedError(getAlgorithmName(algorithm));
    if (!keyData) throw new TypeError("The key must come from await crypto.subtle.importKey(...)");
    if (!keyData.usages.includes(usage)) throw createDOMException(`The key's usages do not include "${usage}"`, "InvalidAccessError");
    return digest(keyData.hash, toByteView(data, "The data"), keyData.secret);
  }

  class SubtleCrypto {
    /** @param {Algorithm} algorithm @param {unknown} data */
    async digest(algorithm, data) { return digest(getAlgorithmName(algorithm), toByteView(data, "The data")); }

    /** @param {string} format @param {unknown} data @param {Algorithm} algorithm @param {boolean} extractable @param {Iterable<string>} usages */
    async importKey(format, data, algorithm, extractable, usages) {
      if (format !== "raw" || getAlgorithmName(algorithm) !== "HMAC") throw createUnsupportedError(`A ${format} key for ${getAlgorithmName(algorithm)}`);
      if (typeof algorithm !== "object" || !algorithm.hash) throw new TypeError('HMAC needs a hash, as in {name: "HMAC", hash: "SHA-256"}');
      const keyData = { hash: getAlgorithmName(algorithm.hash), secret: copyToBuffer(toByteView(data, "The key")), usages: [...usages] };
      digest(keyData.hash, keyData.secret); // throws for an unknown hash algorithm
      if (keyData.secret.length === 0) throw createDOMException("The key is empty", "DataError");
      const key = { type: "secret", extractable: !!extractable, algorithm: { name: "HMAC", hash: { name: keyData.hash }, length: 8 * keyData.secret.length }, usages: [...keyData.usages] };
      keys.set(key, keyData);
      return key;
    }

    /** @param {Algorithm} algorithm @param {object} key @param {unknown} data */
    async sign(algorithm, key, data) { return computeHMAC("sign", algorithm, key, data); }

    /** @param {Algorithm} algorithm @param {object} key @param {unknown} signature @param {unknown} data */
    async verify(algorithm, key, signature, data) {
      return host.decode(new Uint8Array(computeHMAC("verify", algorithm, key, data)), "hex") === host.decode(toByteView(signature, "The signature"), "hex");
    }
  }

  for (const name of ["encrypt", "decrypt", "generateKey", "deriveKey", "deriveBits", "exportKey", "wrapKey", "unwrapKey"]) {
    Object.defineProperty(SubtleCrypto.prototype, name, { value: async () => { throw createUnsupportedError(name); }, writable: true, configurable: true });
  }

  class Hash {
    #algorithm;
    #key;
    /** @type {Uint8Array[]} */
    #parts = [];
    /** @param {string} algorithm @param {Uint8Array} [key] */
    constructor(algorithm, key) {
      this.#algorithm = algorithm;
      this.#key = key;
    }

    /** @param {unknown} data @param {string} [encoding] */
    update(data, encoding) {
      this.#parts.push(copyToBuffer(data, encoding));
      return this;
    }
    /** @param {string} [encoding] */
    digest(encoding) {
      const hash = host.load("buffer").Buffer.from(digest(this.#algorithm, concatBytes(this.#parts), this.#key));
      return encoding ? hash.toString(encoding) : hash;
    }
  }

  const subtle = new SubtleCrypto(), maxRandomBytes = 65536;

  class Crypto {
    get subtle() { return subtle; }

    /** @param {any} array */
    getRandomValues(array) {
      if (!ArrayBuffer.isView(array) || array instanceof DataView || Reflect.get(array, Symbol.toStringTag).startsWith("Float")) {
        throw createDOMException("getRandomValues takes a typed array of integers", "TypeMismatchError");
      }
      if (array.byteLength > maxRandomBytes) throw createDOMException(`getRandomValues fills at most ${maxRandomBytes} bytes`, "QuotaExceededError");
      host.fillRandom(toByteView(array, "The array"), true);
      return array;
    }

    randomUUID() {
      const bytes = new Uint8Array(16);
      host.fillRandom(bytes, false);
      bytes[6] = bytes[6] & 0x0f | 0x40; // version 4
      bytes[8] = bytes[8] & 0x3f | 0x80;
      const hex = host.decode(bytes, "hex");
      return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join("-");
    }

    /** From the module node:crypto, which a script cannot import. @param {string} algorithm */
    createHash(algorithm) { return new Hash(algorithm); }
    /** @param {string} algorithm @param {unknown} key */
    createHmac(algorithm, key) { return new Hash(algorithm, copyToBuffer(key)); }
    get [Symbol.toStringTag]() { return "Crypto"; }
  }

  return { crypto: new Crypto() };
});
