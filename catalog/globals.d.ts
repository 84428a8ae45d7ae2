// The globals of a codemode script, written by "codemode types".

declare namespace codemode {
  /** A tool. Its promise rejects if the tool reports an error. */
  type Tool<Call extends (...input: any) => any> = Call & {
    /** The whole MCP result, with nothing thrown for isError and no media attached. */
    raw(...input: Parameters<Call>): Promise<RawResult>;
  };

  type AnyTool = Tool<(input?: object) => Promise<any>>;

  /** The expression that calls a tool. tools[path] is that tool. */
  type Path = `tools.${string}` | `tools[${string}`;

  interface RawResult {
    content: {type: string, text?: string, data?: string, mimeType?: string, [key: string]: any}[];
    structuredContent?: any;
    isError?: boolean;
    _meta?: Record<string, any>;
  }

  interface SearchResult {
    items: {path: Path, effect: "read-only" | "additive" | "destructive", description: string, signature: string}[];
    /** The number of matches after these. */
    remaining: number;
    next: {offset: number} | null;
    /** What servers say about their use, by namespace. */
    instructions?: Record<string, string>;
    /** Why servers could not be searched, by namespace. */
    unavailable?: Record<string, string>;
  }

  interface Session {
    get<T = any>(key: string): T | undefined;
    set(key: string, value: unknown): void;
    delete(key: string): boolean;
    keys(): string[];
    /** The previous run's value and calls. */
    readonly last: {value: any, calls: {tool: string, input: any, result?: any, error?: string}[]} | null;
  }
}

/** Finds tools by words, by namespace or by path. */
declare function search(query?: string | {query?: string, namespace?: string, limit?: number, offset?: number}): codemode.SearchResult;

/** JSON values that outlive a run. */
declare const session: codemode.Session;

/** The input of a saved script. */
declare const input: any;

declare const tools: codemode.Tools & {[path: codemode.Path]: codemode.AnyTool};
