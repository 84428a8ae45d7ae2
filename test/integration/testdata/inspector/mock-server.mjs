// Usage: mock-server.mjs TOOLS_FILE
// A stdio MCP server that lists the tools in the file. It exits when it receives a call.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const resultByMethod = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "mock", version: "1" } },
  "tools/list": { tools: JSON.parse(readFileSync(process.argv[2], "utf8")) },
};
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  if (method === "tools/call") process.exit(1);
  const response = resultByMethod[method] ? { result: resultByMethod[method] } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
}
