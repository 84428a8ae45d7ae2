// Regenerates the expected value of each case in this directory by running it in Node.js 22:
//
//   TZ=UTC node testdata/node/answer.mjs
//
// A case is the body of an async function, in TypeScript, that returns plain data other than a string.
// It may call tools.fx.echo(input).
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";

const tools = { fx: { echo: async (/** @type {unknown} */ input) => JSON.parse(JSON.stringify(input)) } };

/** @param {string} name @param {string} script @returns {Promise<string>} */
async function evaluateCase(name, script) {
  try {
    const value = await (0, eval)(stripTypeScriptTypes(`(async function (tools) {${script}\n})`, { mode: "transform" }))(tools);
    if (value === undefined || typeof value === "string") throw new Error("it must return plain data other than a string");
    return JSON.stringify(value);
  } catch (cause) {
    throw new Error(`case "${name}" failed`, { cause });
  }
}

const keepAlive = setInterval(() => {}, 1000); // the timer of AbortSignal.timeout does not keep the process alive
for (const file of readdirSync(import.meta.dirname).filter((name) => name.endsWith(".txt"))) {
  const path = `${import.meta.dirname}/${file}`;
  const [heading, ...cases] = readFileSync(path, "utf8").split("\n=== ");
  let text = heading;
  for (const section of cases) {
    const [name, ...lines] = section.split("\n--- ")[0].trimEnd().split("\n");
    const script = lines.join("\n");
    text += `\n=== ${name}\n${script}\n--- json ${await evaluateCase(name, script)}\n`;
  }
  writeFileSync(path, text);
}
clearInterval(keepAlive);
