// Shared by the adapters: connections to the servers of an mcpServers file, and shutdown handling.
import fs from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** @typedef {{ server: string, tool: import("@modelcontextprotocol/sdk/types.js").Tool, client: Client }} UpstreamTool */

/**
 * @param {string} path
 * @returns {[string, ServerEntry][]}
 */
export function readServers(path) {
  return Object.entries(JSON.parse(fs.readFileSync(path, "utf8")).mcpServers);
}

/** @param {string} path */
export async function connectAll(path) {
  /** @type {Client[]} */
  const clients = [];
  /** @type {UpstreamTool[]} */
  const tools = [];
  await Promise.all(
    readServers(path).map(async ([server, { command, args = [], env, cwd }]) => {
      const client = new Client({ name: "shim", version: "0" });
      await client.connect(new StdioClientTransport({ command, args, env, cwd }));
      clients.push(client);
      /** @type {string | undefined} */
      let cursor;
      do {
        const page = await client.listTools({ cursor });
        cursor = page.nextCursor;
        for (const tool of page.tools) tools.push({ server, tool, client });
      } while (cursor);
    }),
  );
  return { tools, close: () => Promise.allSettled(clients.map((client) => client.close())) };
}

/**
 * Cleans up once and exits when the input ends or a signal comes.
 * @param {() => unknown} cleanUp
 */
export function onEnd(cleanUp) {
  /** @type {Promise<unknown> | undefined} */
  let ending;
  const end = () => (ending ??= Promise.resolve().then(cleanUp).finally(() => process.exit(0)));
  process.stdin.on("end", end);
  process.on("SIGTERM", end);
  process.on("SIGINT", end);
}
