(/** @param {Host} host */ function (host) {
  const { toByteView, concatBytes } = host.load("bytes");

  /** @type {Map<string, Encoding>} */
  const encodings = new Map([
    ["utf8", "utf8"], ["utf-8", "utf8"], ["hex", "hex"], ["base64", "base64"], ["base64url", "base64url"],
    ["latin1", "latin1"], ["binary", "latin1"], ["ascii", "ascii"],
    ["utf16le", "utf16le"], ["utf-16le", "utf16le"], ["ucs2", "utf16le"], ["ucs-2", "utf16le"],
  ]);

  /** @param {unknown} name */
  function normalizeEncoding(name) {
    const encoding = encodings.get(`${name || "utf8"}`.toLowerCase());
    if (!encoding) throw new TypeError(`Unknown encoding: ${name}`);
    return encoding;
  }

  /** @param {unknown} value a byte, a string or bytes @param {unknown} [encoding] */
  const toBytes = (value, encoding) =>
    typeof value === "number" ? Uint8Array.of(value)
    : typeof value === "string" ? new Uint8Array(host.encode(value, normalizeEncoding(encoding)))
    : toByteView(value, "The value");

  /** Returns a string with one character per byte, for comparison. @param {unknown} value @param {unknown} [encoding] */
  const toLatin1 = (value, encoding) => host.decode(toBytes(value, encoding), "latin1");

  /** Untyped Uint8Array, because Buffer overrides some methods with different signatures. @type {new (...args: any[]) => any} */
  const Bytes = Uint8Array;

  class Buffer extends Bytes {
    /** @param {any} source @param {any} [encodingOrOffset] @param {number} [length] */
    constructor(source, encodingOrOffset, length) {
      if (typeof source === "string") super(host.encode(source, normalizeEncoding(encodingOrOffset)));
      else super(source, encodingOrOffset, length);
    }

    /** @param {any} source @param {any} [encodingOrOffset] @param {number} [length] @returns {any} */
    static from(source, encodingOrOffset, length) {
      if (typeof source === "string") return new Buffer(source, typeof encodingOrOffset === "string" ? encodingOrOffset : undefined);
      if (source instanceof ArrayBuffer) return new Buffer(source, encodingOrOffset, length);
      if (source instanceof String) return new Buffer(`${source}`, encodingOrOffset);
      if (source?.type === "Buffer" && Array.isArray(source.data)) return new Buffer(source.data);
      if (typeof source === "object" && source?.length !== undefined) return new Buffer(source);
      const hint = source && typeof source === "object" ? ". For an object: Buffer.from(JSON.stringify(value))" : "";
      throw new TypeError(`Buffer.from takes a string, an array or bytes, and got ${source === null ? "null" : typeof source}${hint}`);
    }

    /** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
    static alloc(size, fill, encoding) {
      if (typeof size !== "number") throw new TypeError("The size of a Buffer must be a number");
      return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, encoding);
    }
    /** @param {number} size */
    static allocUnsafe(size) { return Buffer.alloc(size); }

    /** @param {unknown[]} list @param {number} [length] */
    static concat(list, length) {
      const joined = concatBytes(list.map((part) => toByteView(part, "Each part")));
      const buffer = new Buffer(length ?? joined.length);
      buffer.set(joined.subarray(0, buffer.length));
      return buffer;
    }

    /** @param {unknown} value @param {string} [encoding] */
    static byteLength(value, encoding) {
      return (typeof value === "string" ? toBytes(value, encoding) : toByteView(value, "A value that is not a string")).length;
    }
    /** @param {unknown} value */
    static isBuffer(value) { return value instanceof Buffer; }
    /** @param {unknown} name */
    static isEncoding(name) { return encodings.has(`${name}`.toLowerCase()); }

    /** @param {unknown} a @param {unknown} b */
    static compare(a, b) {
      const [x, y] = [a, b].map((buffer) => toLatin1(toByteView(buffer, "What is compared")));
      return x < y ? -1 : x > y ? 1 : 0;
    }
    /** @param {unknown} other @param {number[]} bounds the start and end in other, then in this */
    compare(other, ...bounds) {
      return Buffer.compare(this.subarray(bounds[2], bounds[3]), toByteView(other, "What is compared").subarray(bounds[0], bounds[1]));
    }
    /** @param {unknown} other */
    equals(other) { return Buffer.compare(this, other) === 0; }

    /** @param {string} [encoding] */
    toString(encoding, start = 0, end = this.length) {
      return host.decode(toByteView(this, "this").subarray(Math.max(start, 0), Math.max(end, 0)), normalizeEncoding(encoding));
    }
    toJSON() { return { type: "Buffer", data: Array.from(toByteView(this, "this")) }; }

    /** Shares memory, as subarray does. @param {number} [start] @param {number} [end] */
    slice(start, end) { return this.subarray(start, end); }

    /** @param {Uint8Array} target */
    copy(target, targetStart = 0, start = 0, end = this.length) {
      const part = this.subarray(start, end).subarray(0, Math.max(target.length - targetStart, 0));
      if (part.length > 0) target.set(part, targetStart);
      return part.length;
    }

    /** @param {string} text @param {any[]} rest an offset, a length and an encoding, each optional */
    write(text, ...rest) {
      const encoding = normalizeEncoding(typeof rest.at(-1) === "string" ? rest.pop() : undefined), [offset = 0, maxLength = Infinity] = rest;
      const bytes = toBytes(text, encoding);
      let length = Math.min(bytes.length, maxLength, this.length - offset);
      while (encoding === "utf8" && (bytes[length] & 0xc0) === 0x80) length--; // do not write a partial character
      if (encoding === "utf16le") length -= length % 2;
      this.set(bytes.subarray(0, length), offset);
      return length;
    }

    /** @param {unknown} value @param {any[]} rest a start, an end and an encoding, each optional */
    fill(value, ...rest) {
      const bytes = toBytes(value, typeof rest.at(-1) === "string" ? rest.pop() : undefined);
      if (bytes.length < 2) return super.fill(bytes[0], ...rest);
      const part = this.subarray(...rest);
      for (let index = 0; index < part.length; index += bytes.length) part.set(bytes.subarray(0, part.length - index), index);
      return this;
    }

    /** @param {unknown} value @param {number | string} [from] @param {string} [encoding] */
    indexOf(value, from = 0, encoding) {
      if (typeof from === "string") [from, encoding] = [0, from];
      const needle = toBytes(value, encoding);
      if (needle.length === 0) return Math.min(from < 0 ? Math.max(from + this.length, 0) : from, this.length);
      for (let index = super.indexOf(needle[0], from); index >= 0; index = super.indexOf(needle[0], index + 1)) {
        if (needle.every((byte, i) => this[index + i] === byte)) return index;
      }
      return -1;
    }
    /** @param {unknown} value @param {number | string} [from] @param {string} [encoding] */
    lastIndexOf(value, from = this.length, encoding) {
      if (typeof from === "string") [from, encoding] = [this.length, from];
      const start = Number(from) < 0 ? Number(from) + this.length : Number(from);
      const needle = toBytes(value, encoding), last = Math.min(Number.isNaN(start) ? Infinity : Math.trunc(start), this.length - needle.length);
      if (needle.length === 0) return Math.max(last, 0);
      for (let index = last; index >= 0 && (index = super.lastIndexOf(needle[0], index)) >= 0; index--) {
        if (needle.every((byte, i) => this[index + i] === byte)) return index;
      }
      return -1;
    }
    /** @param {unknown} value @param {number | string} [from] @param {string} [encoding] */
    includes(value, from, encoding) { return this.indexOf(value, from, encoding) >= 0; }
  }

  /** @param {string} name @param {Function} value */
  const addMethod = (name, value) => Object.defineProperty(Buffer.prototype, name, { value, writable: true, configurable: true });

  /** Adds readUInt16LE, writeUInt16LE and similar methods. @param {string} name @param {string} type the type name in DataView methods @param {number} size */
  function addNumberAccessors(name, type, size) {
    const get = Reflect.get(DataView.prototype, "get" + type), set = Reflect.get(DataView.prototype, "set" + type);
    const isInteger = !type.startsWith("Float"), minValue = type.includes("Uint") ? 0 : -(2 ** (8 * size - 1));
    /** @param {Uint8Array} buffer */
    const toDataView = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
    for (const order of size === 1 ? [""] : ["LE", "BE"]) {
      /** @this {Uint8Array} */
      function read(offset = 0) { return get.call(toDataView(this), offset, order === "LE"); }
      /** @this {Uint8Array} @param {number | bigint} value */
      function write(value, offset = 0) {
        if (isInteger && (value < minValue || value >= minValue + 2 ** (8 * size))) throw new RangeError(`${value} is out of range for ${name}`);
        set.call(toDataView(this), offset, value, order === "LE");
        return offset + size;
      }
      for (const alias of [name, name.replace("Uint", "UInt")]) {
        addMethod("read" + alias + order, read);
        addMethod("write" + alias + order, write);
      }
    }
  }
  for (const type of ["Int", "Uint"]) {
    for (const size of [1, 2, 4]) addNumberAccessors(type + 8 * size, type + 8 * size, size);
    addNumberAccessors(`Big${type}64`, `Big${type}64`, 8);
  }
  addNumberAccessors("Float", "Float32", 4);
  addNumberAccessors("Double", "Float64", 8);

  return { Buffer };
});
