// An MCP adapter for pi's sandbox, which has no server mode of its own.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { CodemodeSandbox } from "@earendil-works/pi-codemode";
import { connectAll, onEnd } from "./upstreams.mjs";

const upstreams = await connectAll(process.argv[2]);
const sandbox = new CodemodeSandbox({
  tools: upstreams.tools.map(({ server, tool, client }) => ({
    name: `mcp__${server}__${tool.name}`,
    description: tool.description,
    inputSchema: tool.inputSchema,
    execute: (args, { signal }) => client.callTool({ name: tool.name, arguments: args ?? {} }, undefined, { signal }),
  })),
  timeoutMs: Number(process.env.PEER_TIMEOUT_MS ?? 60000),
  memoryLimitBytes: 256 << 20,
});

const adapter = new Server({ name: "pi-codemode-shim", version: "0" }, { capabilities: { tools: {} } });
adapter.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [
    {
      name: "codemode",
      description: "Run JavaScript. Call await tools.mcp__<server>__<tool>(args); see ALL_TOOLS.",
      inputSchema: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
    },
  ],
}));
adapter.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
  const { code } = /** @type {{ code: string }} */ (params.arguments);
  const run = await sandbox.execute(code, { signal });
  const content = run.output.map((block) => (block.type === "text" ? { type: "text", text: block.text } : block));
  if (!run.ok) {
    return { isError: true, content: [...content, { type: "text", text: `${run.error.kind}: ${run.error.message}` }] };
  }
  if (run.value !== undefined) {
    content.push({ type: "text", text: typeof run.value === "string" ? run.value : JSON.stringify(run.value) });
  }
  return { content };
});

onEnd(() => Promise.allSettled([sandbox.close(), upstreams.close()]));
await adapter.connect(new StdioServerTransport());
