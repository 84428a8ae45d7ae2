// Usage: sdk-long-job.mjs stdio COMMAND ARG... | sdk-long-job.mjs http URL TOKEN
// The client keeps its default timeout of 60 seconds, and sends no progress token.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [transport, target, ...args] = process.argv.slice(2);
const client = new Client({ name: "sdk-long-job", version: "1" });
await client.connect(transport === "stdio"
  ? new StdioClientTransport({ command: target, args, env: process.env })
  : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: "Bearer " + args[0] } } }));

const code = `for (let step = 0; step < 18; step++) {
  await tools.shop.mark({text: "step " + step});
  console.log("finished step " + step);
  await new Promise((resolve) => setTimeout(resolve, 10_000));
}
await tools.shop.image({});
return "job done";`;

let result = await client.callTool({ name: "execute", arguments: { code } });
let yieldCount = 0;
while (result.content[0].text !== "job done") {
  assert.ok(!result.isError, result.content[0].text);
  assert.match(result.content[1].text, /^New logs:\nfinished step/);
  yieldCount++;
  const waitArguments = JSON.parse(result.content[0].text.match(/\{"wait": "run_\w+"\}/)[0]);
  result = await client.callTool({ name: "execute", arguments: waitArguments });
}
assert.ok(yieldCount >= 3, `${yieldCount} yields`);
assert.equal(result.content.at(-1).type, "image");

await client.close();
console.log("all assertions passed");
