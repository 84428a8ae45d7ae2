(/** @param {Host} host */ function (host) {
  const { toByteView } = host.load("bytes");
  const { Buffer } = host.load("buffer");

  /** @typedef {{level?: number, maxOutputLength?: number, dictionary?: unknown}} Options */

  /** @param {Options} [options] */
  function rejectDictionary(options) {
    if (options?.dictionary !== undefined) throw new TypeError("The zlib option dictionary is not supported");
  }

  /** @param {CompressionFormat} format @param {unknown} data @param {Options} [options] */
  function compress(format, data, options) {
    rejectDictionary(options);
    const level = options?.level ?? -1;
    if (!Number.isInteger(level) || level < -1 || level > 9) throw new RangeError(`options.level must be an integer from -1 to 9, and is ${level}`);
    return Buffer.from(host.compress(format, toByteView(typeof data === "string" ? Buffer.from(data) : data, "Data that is not a string"), level));
  }

  /** @param {unknown} data */
  function toCompressedBytes(data) {
    if (typeof data === "string") throw new TypeError('Compressed data must be bytes, not a string. For Base64, pass Buffer.from(text, "base64").');
    return toByteView(data, "Compressed data");
  }

  /** @param {CompressionFormat} format @param {unknown} data @param {Options} [options] */
  function decompress(format, data, options) {
    rejectDictionary(options);
    const maxOutputLength = options?.maxOutputLength ?? Infinity;
    if (!(maxOutputLength >= 1)) throw new RangeError(`options.maxOutputLength must be at least 1, and is ${maxOutputLength}`);
    return Buffer.from(host.decompress(format, toCompressedBytes(data), maxOutputLength));
  }

  /** @type {Record<string, (data: unknown, options?: Options) => Uint8Array>} */
  const functions = {
    gzipSync: (data, options) => compress("gzip", data, options),
    deflateSync: (data, options) => compress("zlib", data, options),
    deflateRawSync: (data, options) => compress("raw deflate", data, options),
    gunzipSync: (data, options) => decompress("gzip", data, options),
    inflateSync: (data, options) => decompress("zlib", data, options),
    inflateRawSync: (data, options) => decompress("raw deflate", data, options),
    unzipSync: (data, options) => decompress(toCompressedBytes(data)[0] === 0x1f ? "gzip" : "zlib", data, options),
  };

  const zlib = { ...functions, constants: { Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1 } };
  for (const name of Object.keys(functions)) {
    const asyncName = name.replace("Sync", "");
    const value = () => { throw new TypeError(`zlib.${asyncName} is not supported. Use zlib.${name}, which returns the result.`); };
    Object.defineProperty(zlib, asyncName, { value, writable: true, configurable: true });
  }

  return { zlib };
});
