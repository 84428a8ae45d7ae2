// Usage: sdk-client.mjs stdio COMMAND ARG... | sdk-client.mjs http URL TOKEN
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [transport, target, ...args] = process.argv.slice(2);
const client = new Client({ name: "sdk-client", version: "1" }, { capabilities: { elicitation: { form: {} } } });
const [answers, asked] = [[], []];
client.setRequestHandler(ElicitRequestSchema, ({ params }) => (asked.push(params.message), answers.shift()));
await client.connect(transport === "stdio"
  ? new StdioClientTransport({ command: target, args, env: process.env })
  : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: "Bearer " + args[0] } } }));
const call = (code, options) => client.callTool({ name: "execute", arguments: { code } }, undefined, options);
const value = async (code, options) => (await call(code, options)).content[0].text;

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name), ["execute"]);
assert.match(tools[0].description, /shop/);
assert.equal(await value(`const n: number = 6; return n * 7`), "42");
assert.equal((await call(`await tools.shop.image({})`)).content.at(-1).type, "image");
assert.match(await value("//" + "x".repeat(2e6)), /limits\.source/);
assert.match(await value("//" + "x".repeat(2e7)).catch(String), /limits\.source/);

const decide = (decision) => answers.push({ action: "accept", content: { decision } });
decide("reject");
assert.match(await value(`return tools.shop.wipe({id: 1})`), /rejected/);
assert.match(asked.pop(), /shop\.wipe[^]*\{"id":1\}/);
decide("once");
decide("always");
assert.equal(await value(`return Promise.all([1, 2, 3].map((id) => tools.shop.wipe({id})))`), `["wiped","wiped","wiped"]`);
assert.equal(await value(`return tools.shop.wipe({})`), "wiped");
assert.equal(asked.length, 2);

answers.push({ action: "accept", content: { size: 3 } });
assert.match(await value(`return tools.shop.ask({text: "Size?", schema: {type: "object", properties: {size: {type: "integer"}}}})`), /accept.*size:3/);

// The first report of progress shows that the script has started, and cancels it.
const abort = new AbortController();
await assert.rejects(call(`await tools.shop.mark({text: "started"}); await new Promise((r) => setTimeout(r, 1000)); session.set("late", 1)`,
  { signal: abort.signal, onprogress: () => abort.abort() }));
assert.equal(await value(`await new Promise((r) => setTimeout(r, 1500)); return session.keys()`), "[]");

await client.close();
console.log("all assertions passed");
