(function () {
  return {
    /** @param {any} items @param {(item: unknown, index: number) => unknown} [map] @param {unknown} [thisArg] */
    async fromAsync(items, map, thisArg) {
      if (map !== undefined && typeof map !== "function") throw new TypeError(`${String(map)} is not a function`);
      if (items === undefined || items === null) throw new TypeError(`Array.fromAsync takes an iterable, not ${items}`);
      const result = typeof this === "function" && this !== Array ? Reflect.construct(this, []) : [];
      const iterable = items[Symbol.asyncIterator] || items[Symbol.iterator] ? items : Array.from(items);
      let index = 0;
      for await (const item of iterable) {
        result[index] = map ? await map.call(thisArg, item, index) : item;
        index++;
      }
      result.length = index;
      return result;
    },
  };
});
