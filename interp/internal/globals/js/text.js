(/** @param {Host} host */ function (host) {
  const { toByteView, concatBytes } = host.load("bytes");

  class TextEncoder {
    get encoding() { return "utf-8"; }
    encode(text = "") { return new Uint8Array(host.encode(`${text}`, "utf8")); }

    /** @param {string} text @param {Uint8Array} destination */
    encodeInto(text, destination) {
      const bytes = this.encode(text);
      let written = Math.min(bytes.length, destination.length);
      while (isContinuation(bytes[written])) written--;
      const complete = bytes.subarray(0, written);
      destination.set(complete);
      return { read: host.decode(complete, "utf8").length, written };
    }
    get [Symbol.toStringTag]() { return "TextEncoder"; }
  }

  /** @param {number} byte */
  const isContinuation = (byte) => (byte & 0xc0) === 0x80;

  /** Each row has the canonical name, the name that host.decode accepts, and other labels. */
  const encodings = [
    ["utf-8", "utf8", "unicode-1-1-utf-8"],
    ["utf-16le", "utf16le", "utf-16", "ucs-2", "unicode"],
    ["utf-16be", "utf16be"],
    ["windows-1252", "windows-1252", "latin1", "iso-8859-1", "iso8859-1", "cp1252", "ascii", "us-ascii"],
  ];

  /** Returns the number of trailing bytes that form an incomplete character. @param {Uint8Array} bytes @param {string} encoding */
  function countIncompleteBytes(bytes, encoding) {
    if (encoding === "utf8") {
      let count = 1;
      while (count < 3 && isContinuation(bytes[bytes.length - count])) count++;
      return bytes[bytes.length - count] >= [0xc2, 0xe0, 0xf0][count - 1] ? count : 0;
    }
    if (encoding === "windows-1252") return 0;
    const odd = bytes.length % 2, high = bytes[bytes.length - odd - (encoding === "utf16le" ? 1 : 2)];
    return (high & 0xfc) === 0xd8 ? odd + 2 : odd;
  }

  class TextDecoder {
    #names;
    #fatal;
    #ignoreBOM;
    #started = false;
    /** @type {Uint8Array | undefined} */
    #pendingBytes;

    /** @param {{fatal?: boolean, ignoreBOM?: boolean}} [options] */
    constructor(label = "utf-8", options) {
      const names = encodings.find((labels) => labels.includes(`${label}`.trim().toLowerCase()));
      if (!names) throw new RangeError(`The "${label}" encoding is not supported. These are: ${encodings.map(([name]) => name).join(", ")}`);
      this.#names = names;
      this.#fatal = !!options?.fatal;
      this.#ignoreBOM = !!options?.ignoreBOM;
    }
    get encoding() { return this.#names[0]; }
    get fatal() { return this.#fatal; }
    get ignoreBOM() { return this.#ignoreBOM; }

    /** @param {unknown} input @param {{stream?: boolean}} [options] */
    decode(input = new Uint8Array(), options) {
      const encoding = this.#names[1], stream = !!options?.stream, started = this.#started;
      let bytes = toByteView(input, "The input");
      if (this.#pendingBytes) bytes = concatBytes([this.#pendingBytes, bytes]);
      const end = bytes.length - (stream ? countIncompleteBytes(bytes, encoding) : 0);
      this.#pendingBytes = end < bytes.length ? bytes.slice(end) : undefined;
      this.#started = stream && (started || end > 0);

      let text = host.decode(bytes.subarray(0, end), encoding, this.#fatal);
      if (text !== undefined && encoding.startsWith("utf16") && (end % 2 || !text.isWellFormed())) {
        const truncated = end % 2 && countIncompleteBytes(bytes, encoding) === 1;
        text = this.#fatal ? undefined : text.toWellFormed() + (truncated ? "\ufffd" : "");
      }
      if (text === undefined) throw new TypeError(`The encoded data was not valid for encoding ${this.encoding}`);
      return !started && !this.#ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
    }
    get [Symbol.toStringTag]() { return "TextDecoder"; }
  }

  /** @param {string} message */
  const createInvalidCharacterError = (message) => new (host.load("exception").DOMException)(message, "InvalidCharacterError");

  /** @param {string} data */
  const btoa = (data) => {
    const text = `${data}`, bytes = new Uint8Array(host.encode(text, "latin1"));
    if (host.decode(bytes, "latin1") !== text) {
      throw createInvalidCharacterError('Invalid character: btoa takes only Latin-1. For any text: Buffer.from(text).toString("base64")');
    }
    return host.decode(bytes, "base64");
  };

  /** @param {string} data */
  const atob = (data) => {
    let bytes;
    try {
      bytes = Uint8Array.fromBase64(`${data}`);
    } catch {
      throw createInvalidCharacterError('Invalid character: the string is not base64. For base64url: Buffer.from(data, "base64url").toString()');
    }
    return host.decode(bytes, "latin1");
  };

  return { TextEncoder, TextDecoder, atob, btoa };
});
