// An MCP adapter for the execute tool that OpenCode 2.2.5 ships; opencode-unpack.mjs makes it importable.
// OpenCode's: the tool, interpreter, search, input validation, catalog and output text.
// Ours: JSON-RPC and the mapping of MCP results. It loads no MCP library, which would count against OpenCode.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { __peer as opencode } from "./opencode/chunk-pc94gw50.js";
import { __peer as catalog } from "./opencode/chunk-jzwck6cd.js";
import { Bu as runPromise } from "./opencode/chunk-frb7cpd2.js";
import { messageOf } from "./errors.mjs";

/** @typedef {import("@modelcontextprotocol/sdk/types.js").Tool} Tool */
/** @typedef {{ id?: number, method?: string, params?: any, result?: unknown, error?: { code: number, message: string } }} Message */
/** @typedef {{ text?: string, uri?: string, data?: string, blob?: string, mimeType?: string, resource?: Block }} Block */

const SESSION_KEY = "ai.opencode/sessionID";
const NOT_FOUND = { code: -32601, message: "Method not found" };

/** @type {import("node:child_process").ChildProcess[]} */
const children = [];

/** @type {(output: NodeJS.WritableStream, message: Message) => void} */
const send = (output, message) => output.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");

/** @type {(input: NodeJS.ReadableStream, take: (message: Message) => void) => import("node:readline").Interface} */
const receive = (input, take) =>
  createInterface({ input }).on("line", (line) => {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return;
    }
    take(message);
  });

/** @param {ServerEntry} entry */
async function connect({ command, args = [], cwd, env }) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] });
  children.push(child);
  /** @type {Map<number | undefined, Settlers>} */
  const waiting = new Map();
  /** @type {Error | undefined} */
  let connectionError;
  let lastId = 0;

  /** @param {Error} error */
  const failPendingCalls = (error) => {
    connectionError = error;
    for (const call of waiting.values()) call.reject(error);
    waiting.clear();
  };
  child.on("error", failPendingCalls).on("exit", () => failPendingCalls(Error("Connection closed")));
  child.stdin.on("error", () => {});

  receive(child.stdout, ({ id, method, result, error }) => {
    if (method) {
      if (id !== undefined) send(child.stdin, method === "ping" ? { id, result: {} } : { id, error: NOT_FOUND });
      return;
    }
    const call = waiting.get(id);
    waiting.delete(id);
    if (error) call?.reject(Error(error.message));
    else call?.resolve(result);
  });

  /** @type {(method: string, params: object, signal?: AbortSignal) => Promise<any>} */
  const request = (method, params, signal) =>
    new Promise((resolve, reject) => {
      if (connectionError) return reject(connectionError);
      const id = ++lastId;
      waiting.set(id, { resolve, reject });
      send(child.stdin, { id, method, params });
      signal?.addEventListener("abort", () => {
        if (waiting.delete(id)) send(child.stdin, { method: "notifications/cancelled", params: { requestId: id } });
      });
    });

  const clientInfo = { name: "opencode-peer", version: "2.2.5" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  send(child.stdin, { method: "notifications/initialized" });
  /** @type {Tool[]} */
  const tools = [];
  /** @type {string | undefined} */
  let cursor;
  do {
    const page = await request("tools/list", cursor ? { cursor } : {});
    tools.push(...page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return { request, tools };
}

/**
 * Turns an MCP result into the result of an OpenCode tool.
 * @param {Tool} tool
 * @param {{ content?: Block[], structuredContent?: unknown, isError?: boolean }} result
 */
function convert(tool, result) {
  const content = (result.content ?? []).map((block) => {
    const data = block.data ?? block.resource?.blob;
    const mime = block.mimeType ?? block.resource?.mimeType;
    if (data) return { type: "file", uri: `data:${mime};base64,${data}`, mime };
    return { type: "text", text: block.text ?? block.resource?.text ?? block.uri ?? block.resource?.uri };
  });
  const text = content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n");
  if (result.isError) throw Error(text.trim() || "MCP tool returned an error");
  let output = result.structuredContent;
  if (output === undefined) {
    output = text === "" ? null : text;
    if (!tool.outputSchema && /^[[{]/.test(text)) {
      try {
        output = JSON.parse(text);
      } catch {
        // It only began like JSON, so it stays text.
      }
    }
  }
  return content.length ? { output, content } : { output };
}

/** @type {Inventory} */
const inventory = { tools: new Map(), namespaces: new Map() };
/** @type {Record<string, ServerEntry>} */
const servers = JSON.parse(readFileSync(process.argv[2], "utf8")).mcpServers;
await Promise.all(
  Object.entries(servers).map(async ([name, entry]) => {
    const upstream = await connect(entry);
    for (const tool of upstream.tools) {
      /** @type {OpenCodeTool} */
      const wrapped = {
        name: tool.name,
        options: { namespace: name.replace(/[^\w-]/g, "_"), codemode: true },
        description: tool.description ?? "",
        input: tool.inputSchema ?? { type: "object", properties: {} },
        output: tool.outputSchema ?? {},
        execute: (args, { sessionID }) =>
          opencode.tryPromise({
            try: (signal) =>
              upstream
                .request("tools/call", { name: tool.name, arguments: args ?? {}, _meta: { [SESSION_KEY]: sessionID } }, signal)
                .then((result) => convert(tool, result)),
            catch: ({ message }) => new opencode.ToolFailure({ message }),
          }),
      };
      inventory.tools.set(opencode.toolId(wrapped), wrapped);
    }
  }),
);

const noFetch = { assert: () => opencode.fail(Error("fetch is switched off in this peer")) };
const execute = opencode.makeExecute(inventory, (_id, tool, input, context) => opencode.runTool(tool, input, context), noFetch);
const definition = opencode.definition(execute);
const instructions = catalog.render(catalog.summarize(opencode.catalog(inventory)));

/** @type {Map<number | undefined, AbortController>} */
const running = new Map();

/** @param {Message} request */
async function handle({ id, method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "opencode-codemode", version: "2.2.5" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo, instructions };
  }
  if (method === "ping") return {};
  if (method === "tools/list") {
    const description = definition.description + (process.env.PEER_CATALOG_IN_DESCRIPTION ? "\n\n" + instructions : "");
    return { tools: [{ name: "execute", description, inputSchema: definition.inputSchema }] };
  }
  if (method !== "tools/call" || params.name !== "execute") throw NOT_FOUND;

  const controller = new AbortController();
  running.set(id, controller);
  try {
    const context = {
      sessionID: params._meta?.[SESSION_KEY] ?? "ses_peer",
      agent: "build",
      messageID: "msg_peer",
      id: `call_${id}`,
      progress: () => opencode.unit,
    };
    const { output } = await runPromise(opencode.runTool(execute, params.arguments, context), { signal: controller.signal });
    const media = output.files.map(({ mime, data }) => ({ type: mime.startsWith("audio/") ? "audio" : "image", data, mimeType: mime }));
    return { content: [{ type: "text", text: output.output }, ...media], ...(output.error ? { isError: true } : {}) };
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], isError: true };
  } finally {
    running.delete(id);
  }
}

function quit() {
  for (const child of children) child.kill();
  process.exit(0);
}

process.on("SIGTERM", quit);
receive(process.stdin, (message) => {
  const { id, method } = message;
  if (method === "notifications/cancelled") running.get(message.params.requestId)?.abort();
  if (id === undefined || !method) return;
  handle(message).then(
    (result) => send(process.stdout, { id, result }),
    (error) => send(process.stdout, { id, error: { code: error.code ?? -32603, message: error.message } }),
  );
}).on("close", quit);
