// Cloudflare's own codeMcpServer (in Node.js) and DynamicWorkerExecutor (in workerd), joined by one loopback WebSocket.
import fs from "node:fs";
import { Miniflare, convertV4MiniflareOptions } from "miniflare";
import WebSocket from "ws";
import { codeMcpServer } from "@cloudflare/codemode/mcp";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "./errors.mjs";
import { connectAll, onEnd } from "./upstreams.mjs";

// Standard output carries the protocol.
console.log = console.info = console.error;

const workerd = new Miniflare({
  ...convertV4MiniflareOptions({
    host: "127.0.0.1",
    port: 0,
    cf: false,
    modules: true,
    script: fs.readFileSync(new URL("./worker.bundle.mjs", import.meta.url), "utf8"),
    compatibilityDate: "2026-06-01",
    compatibilityFlags: ["nodejs_compat"],
    workerLoaders: { LOADER: {} },
    bindings: { TIMEOUT: process.env.PEER_TIMEOUT_MS ?? "60000" },
    outboundService: () => new Response("no network", { status: 403 }),
  }),
  telemetry: { enabled: false },
  enableDevRegistry: false,
});
const [url, upstreams] = await Promise.all([workerd.ready, connectAll(process.argv[2])]);
onEnd(() => Promise.allSettled([workerd.dispose(), upstreams.close()]));

const socket = new WebSocket(`ws://127.0.0.1:${url.port}/`, { perMessageDeflate: false });
await new Promise((resolve, reject) => socket.once("open", resolve).once("error", reject));

/** @param {ToWorker} message */
const send = (message) => socket.send(JSON.stringify(message));

/** @type {Map<number, (outcome: unknown) => void>} */
const runs = new Map();
/** @type {Provider["fns"]} */
let fns;
let lastId = 0;

socket.on("close", () => {
  for (const finish of runs.values()) finish({ error: "workerd connection closed" });
  runs.clear();
});
socket.on("message", async (data) => {
  /** @type {FromWorker} */
  const message = JSON.parse(data);
  const { id } = message;
  if (message.t === "done") {
    runs.get(id)?.(message.out);
    runs.delete(id);
    return;
  }
  try {
    send({ t: "ret", id, value: await fns[message.name](message.args) });
  } catch (error) {
    send({ t: "ret", id, error: messageOf(error) });
  }
});

/** @type {Executor} */
const executor = {
  execute: (code, [provider]) =>
    new Promise((finish) => {
      const id = ++lastId;
      const first = !fns;
      fns = provider.fns;
      runs.set(id, finish);
      send({ t: "exec", id, code, names: first ? Object.keys(fns) : undefined });
    }),
};

// codeMcpServer takes one server, so the upstreams' tools are merged.
const byName = new Map(upstreams.tools.map((entry) => [`${entry.server}_${entry.tool.name}`, entry]));
const merged = new Server({ name: "merged", version: "0" }, { capabilities: { tools: {} } });
merged.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [...byName].map(([name, { tool }]) => ({ ...tool, name })),
}));
merged.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const { client, tool } = /** @type {import("./upstreams.mjs").UpstreamTool} */ (byName.get(params.name));
  return client.callTool({ name: tool.name, arguments: params.arguments ?? {} });
});

const adapter = await codeMcpServer({ server: merged, executor });
await adapter.connect(new StdioServerTransport());
