// usage: node opencode-unpack.mjs BINARY OUTPUT_DIRECTORY
// Writes the JavaScript modules inside the OpenCode 2.2.5 binary to a directory, where they can be imported.
import fs from "node:fs";
import path from "node:path";

/**
 * What opencode.mjs needs from each module. The minified names hold for that one build.
 * @type {Record<string, string | undefined>}
 */
const EXPORTS = {
  "chunk-pc94gw50.js": "makeExecute:lM,catalog:dM,runTool:gh,toolId:Ss,definition:XP,ToolFailure:Et,tryPromise:he,fail:A,unit:I",
  "chunk-jzwck6cd.js": "summarize:Qu,render:sf,renderChange:Zu",
};

// Bun appends the modules, a table of records that point at them, and a trailer that points at the table.
const ROOT = "/$bunfs/root/";
const TRAILER_SIZE = 32;
const RECORD_SIZE = 52;

const binary = fs.readFileSync(process.argv[2]);
const outputDirectory = path.resolve(process.argv[3]);
const trailer = binary.lastIndexOf("\n---- Bun! ----\n") - TRAILER_SIZE;
const base = trailer - Number(binary.readBigUInt64LE(trailer));

/**
 * Returns the slice of the binary whose offset and length are stored at index `at` of `buffer`.
 * @type {(buffer: Buffer, at: number) => Buffer}
 */
function readSlice(buffer, at) {
  const start = base + buffer.readUInt32LE(at);
  return binary.subarray(start, start + buffer.readUInt32LE(at + 4));
}

fs.mkdirSync(outputDirectory, { recursive: true });
const table = readSlice(binary, trailer + 8);
for (let record = 0; record < table.length; record += RECORD_SIZE) {
  const name = readSlice(table, record).toString().replace(ROOT, "");
  if (name.includes("/") || !/\.(js|txt|md)$/.test(name)) continue;
  const bytes = readSlice(table, record + 8);
  const wide = bytes.length > 4 && bytes[1] === 0 && bytes[3] === 0;
  let text = bytes.toString(wide ? "utf16le" : "utf8");
  text = text.replaceAll(ROOT, () => `${outputDirectory}/`).replace("// @bun @bytecode", "// @bun");
  if (EXPORTS[name]) text += `\nexport const __peer={${EXPORTS[name]}};`;
  fs.writeFileSync(path.join(outputDirectory, name), text);
}
