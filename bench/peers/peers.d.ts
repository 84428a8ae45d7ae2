// The types that the fronts share, and what they use of the peers' packages, which only setup installs.

interface ServerEntry { command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
interface Settlers { resolve(value: unknown): void; reject(error: Error): void }
type ToolFunction = (args: unknown) => Promise<unknown>;

// pi

declare module "@earendil-works/pi-codemode" {
  interface Tool {
    name: string;
    description?: string;
    inputSchema: object;
    execute(args: Record<string, unknown> | undefined, options: { signal: AbortSignal }): Promise<unknown>;
  }
  type Run = { output: { type: string; text?: string }[] } & (
    | { ok: true; value: unknown }
    | { ok: false; error: { kind: string; message: string } }
  );
  export class CodemodeSandbox {
    constructor(options: { tools: Tool[]; timeoutMs: number; memoryLimitBytes: number });
    execute(code: string, options: { signal: AbortSignal }): Promise<Run>;
    close(): Promise<void>;
  }
}

// UTCP

declare module "@utcp/mcp" {}
declare module "@utcp/code-mode" {
  interface Tool { name: string; description: string }
  export class CodeModeUtcpClient {
    static create(): Promise<CodeModeUtcpClient>;
    registerManual(template: object): Promise<{ success: boolean; errors: string[] }>;
    searchTools(query: string, limit: number): Promise<Tool[]>;
    toolToTypeScriptInterface(tool: Tool): string;
    callToolChain(code: string, timeout: number): Promise<{ result: unknown; logs: string[] }>;
    close(): Promise<void>;
  }
}

// Cloudflare

interface Provider { name: string; fns: Record<string, ToolFunction> }
interface Executor { execute(code: string, providers: Provider[]): Promise<unknown> }
type ToWorker = { t: "exec"; id: number; code: string; names?: string[] } | { t: "ret"; id: number; value?: unknown; error?: string };
type FromWorker = { t: "call"; id: number; name: string; args: unknown } | { t: "done"; id: number; out: unknown };

declare const WebSocketPair: new () => Record<0 | 1, WebSocket & { accept(): void }>;

declare module "@cloudflare/codemode" {
  export const DynamicWorkerExecutor: new (options: { loader: unknown; timeout: number }) => Executor;
}
declare module "@cloudflare/codemode/mcp" {
  import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
  export function codeMcpServer(options: { server: Server; executor: Executor }): Promise<Pick<Server, "connect">>;
}
declare module "miniflare" {
  export function convertV4MiniflareOptions(options: object): object;
  export class Miniflare {
    constructor(options: object);
    ready: Promise<URL>;
    dispose(): Promise<void>;
  }
}
declare module "ws" {
  import { EventEmitter } from "node:events";
  export default class WebSocket extends EventEmitter {
    constructor(url: string, options: { perMessageDeflate: boolean });
    send(data: string): void;
  }
}

// OpenCode

/** A computation of the Effect library, on which OpenCode is written. */
interface Effect { readonly effect: unique symbol }
interface Inventory { tools: Map<string, OpenCodeTool>; namespaces: Map<string, unknown> }
interface OpenCodeContext { sessionID: string }
interface OpenCodeTool {
  name: string;
  options: { namespace: string; codemode: boolean };
  description: string;
  input: object;
  output: object;
  execute(args: unknown, context: OpenCodeContext): Effect;
}

declare module "*/chunk-pc94gw50.js" {
  type Dispatch = (id: string, tool: OpenCodeTool, input: unknown, context: OpenCodeContext) => Effect;
  export const __peer: {
    makeExecute(inventory: Inventory, dispatch: Dispatch, fetch: { assert(): Effect }): OpenCodeTool;
    catalog(inventory: Inventory): unknown;
    runTool(tool: OpenCodeTool, input: unknown, context: OpenCodeContext): Effect;
    toolId(tool: OpenCodeTool): string;
    definition(tool: OpenCodeTool): { description: string; inputSchema: object };
    ToolFailure: new (fields: { message: string }) => Error;
    tryPromise(steps: { try(signal: AbortSignal): Promise<unknown>; catch(error: Error): Error }): Effect;
    fail(error: Error): Effect;
    unit: Effect;
  };
}
declare module "*/chunk-jzwck6cd.js" {
  export const __peer: { summarize(catalog: unknown): unknown; render(summary: unknown): string };
}
declare module "*/chunk-frb7cpd2.js" {
  interface Output { output: string; files: { mime: string; data: string }[]; error?: boolean }
  export function Bu(effect: Effect, options: { signal: AbortSignal }): Promise<{ output: Output }>;
}
