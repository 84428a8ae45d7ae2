// Helpers for the modules that accept binary data.
(function () {
  return {
    /** Returns a Uint8Array that shares memory with source. @param {unknown} source @param {string} description */
    toByteView(source, description) {
      if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
      if (source instanceof ArrayBuffer) return new Uint8Array(source);
      const hint = typeof source === "string" ? ": new TextEncoder().encode(text) gives the bytes of a string" : "";
      throw new TypeError(`${description} must be an ArrayBuffer, a typed array or a Buffer${hint}`);
    },

    /** @param {Uint8Array[]} parts */
    concatBytes(parts) {
      const result = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
      let offset = 0;
      parts.forEach((part) => {
        result.set(part, offset);
        offset += part.length;
      });
      return result;
    },
  };
});
