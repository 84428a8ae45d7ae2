// An MCP adapter for UTCP code mode, with the tool names and result envelope of its own bridge.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import "@utcp/mcp";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import { onEnd, readServers } from "./upstreams.mjs";

// Standard output carries the protocol.
console.log = console.info = process.env.PEER_DEBUG ? console.error : () => {};

const mcpServers = Object.fromEntries(
  readServers(process.argv[2]).map(([name, entry]) => [name, { transport: "stdio", ...entry }]),
);
const utcp = await CodeModeUtcpClient.create();
const registration = await utcp.registerManual({ name: "m", call_template_type: "mcp", config: { mcpServers } });
if (!registration.success) console.error("register:", registration.errors);

/** @param {{ task_description: string, limit?: number }} input */
async function searchTools({ task_description, limit }) {
  const found = await utcp.searchTools(task_description, limit ?? 10);
  return {
    tools: found.map((tool) => ({
      name: tool.name,
      description: tool.description,
      typescript_interface: utcp.toolToTypeScriptInterface(tool),
    })),
  };
}

/** @param {{ code: string, timeout?: number }} input */
async function callToolChain({ code, timeout }) {
  const { result, logs } = await utcp.callToolChain(code, timeout ?? Number(process.env.PEER_TIMEOUT_MS ?? 30000));
  return { success: true, nonMcpContentResults: result, logs };
}

const adapter = new Server({ name: "utcp-shim", version: "0" }, { capabilities: { tools: {} } });
adapter.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [
    {
      name: "call_tool_chain",
      description: "Run code; tools are m.<server>_<tool>(args).",
      inputSchema: { type: "object", properties: { code: { type: "string" }, timeout: { type: "number" } }, required: ["code"] },
    },
    {
      name: "search_tools",
      description: "Search tools.",
      inputSchema: {
        type: "object",
        properties: { task_description: { type: "string" }, limit: { type: "number" } },
        required: ["task_description"],
      },
    },
  ],
}));
adapter.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const input = /** @type {{ task_description: string, code: string }} */ (params.arguments);
  const output = await (params.name === "search_tools" ? searchTools(input) : callToolChain(input));
  return { content: [{ type: "text", text: JSON.stringify(output) }] };
});

onEnd(() => utcp.close());
await adapter.connect(new StdioServerTransport());
