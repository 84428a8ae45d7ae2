// The globals of a codemode script, written by "codemode types".

declare namespace codemode {
  /** A tool. Its promise rejects if the tool reports an error. */
  type Tool<Call extends (...input: any) => any> = Call & {
    /** The whole MCP result, with nothing thrown for isError and no media attached. */
    raw(...input: Parameters<Call>): Promise<RawResult>;
  };

  /** An operation of a REST API. Its promise rejects for any status but 2xx, with an error that has status and body. */
  type Operation<Call extends (...input: any) => any> = Call & {
    /** The whole response, with nothing thrown for any status. Header names are in lower case. */
    raw(...input: Parameters<Call>): Promise<{status: number, headers: {[name: string]: string | undefined}, body: Awaited<ReturnType<Call>>}>;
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
    /** The globals for the data formats that the query names. */
    builtins?: {path: string, description: string, signature: string}[];
    /** What servers say about their use, by namespace. */
    instructions?: Record<string, string>;
    /** Why servers could not be searched, by namespace. */
    unavailable?: Record<string, string>;
    /** Of several queries, the unknown paths and those without a match. */
    notFound?: string[];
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

/** Finds tools by words, by namespace or by path. An array holds several queries or paths. */
declare function search(query?: string | string[] | {query?: string | string[], namespace?: string, limit?: number, offset?: number}): codemode.SearchResult;

/** JSON values that outlive a run. */
declare const session: codemode.Session;

/** The input of a saved script. */
declare const input: any;

declare const tools: codemode.Tools & {[path: codemode.Path]: codemode.AnyTool};

declare namespace codemode {
  /** A string, or its bytes in UTF-8. */
  type Text = string | Uint8Array;

  interface CSVOptions {
    /** Detected if absent: a comma, a semicolon, a tab or "|". */
    delimiter?: string;
    /** The number of lines above the first row. If absent, a title is detected. */
    skipLines?: number;
  }

  interface Buffer extends Uint8Array {
    toString(encoding?: string, start?: number, end?: number): string;
  }

  type Compress = (data: string | ArrayBuffer | ArrayBufferView, options?: {level?: number}) => Buffer;
  type Decompress = (data: ArrayBuffer | ArrayBufferView, options?: {maxOutputLength?: number}) => Buffer;

  type NodeList<T> = T[] & {item(index: number): T | null};

  /** A node of a read-only DOM. */
  interface Node {
    readonly nodeType: number;
    readonly nodeName: string;
    readonly nodeValue: string | null;
    readonly textContent: string;
    readonly parentNode: Node | null;
    readonly parentElement: Element | null;
    readonly childNodes: NodeList<Node>;
    readonly firstChild: Node | null;
    readonly lastChild: Node | null;
    readonly nextSibling: Node | null;
    readonly previousSibling: Node | null;
    contains(other: Node | null): boolean;
  }

  interface ParentNode extends Node {
    readonly children: NodeList<Element>;
    readonly childElementCount: number;
    readonly firstElementChild: Element | null;
    readonly lastElementChild: Element | null;
    querySelector(selector: string): Element | null;
    querySelectorAll(selector: string): NodeList<Element>;
    getElementsByTagName(name: string): NodeList<Element>;
    getElementsByTagNameNS(namespace: string | null, localName: string): NodeList<Element>;
    getElementsByClassName(names: string): NodeList<Element>;
  }

  interface Element extends ParentNode {
    readonly tagName: string;
    readonly localName: string;
    readonly prefix: string | null;
    readonly namespaceURI: string | null;
    readonly id: string;
    readonly className: string;
    readonly classList: NodeList<string> & {contains(name: string): boolean};
    readonly attributes: NodeList<{name: string, value: string}>;
    readonly dataset: Record<string, string | undefined>;
    readonly innerText: string;
    readonly innerHTML: string;
    readonly outerHTML: string;
    readonly nextElementSibling: Element | null;
    readonly previousElementSibling: Element | null;
    getAttribute(name: string): string | null;
    getAttributeNS(namespace: string | null, localName: string): string | null;
    getAttributeNames(): string[];
    hasAttribute(name: string): boolean;
    matches(selector: string): boolean;
    closest(selector: string): Element | null;
  }

  interface Document extends ParentNode {
    readonly documentElement: Element;
    readonly head: Element;
    readonly body: Element;
    readonly title: string;
    getElementById(id: string): Element | null;
  }

  interface Headers extends Iterable<[string, string]> {
    get(name: string): string | null;
    getSetCookie(): string[];
    has(name: string): boolean;
    set(name: string, value: string): void;
    append(name: string, value: string): void;
    delete(name: string): void;
    entries(): IterableIterator<[string, string]>;
    keys(): IterableIterator<string>;
    values(): IterableIterator<string>;
    forEach(callback: (value: string, name: string) => void): void;
  }
}

/** Cells stay strings. */
declare const CSV: {
  parse(text: codemode.Text, options: codemode.CSVOptions & {header: false}): string[][];
  parse(text: codemode.Text, options?: codemode.CSVOptions & {header?: true | string[]}): Record<string, string>[];
  /** Prefixes text that a spreadsheet would evaluate with an apostrophe, unless escapeFormulas is false. */
  stringify(rows: Iterable<object>, options?: {header?: boolean | string[], delimiter?: string, newline?: string, escapeFormulas?: boolean}): string;
};

/** YAML 1.2 with merge keys. */
declare const YAML: {
  parse(text: codemode.Text): any;
  parseAll(text: codemode.Text): any[];
  stringify(value: unknown): string;
};

declare const TOML: {
  parse(text: codemode.Text): Record<string, any>;
  stringify(table: object): string;
};

declare const zlib: Record<"gzipSync" | "deflateSync" | "deflateRawSync", codemode.Compress>
  & Record<"gunzipSync" | "inflateSync" | "inflateRawSync" | "unzipSync", codemode.Decompress>;

/** Compares two texts by line, and returns "" if they are equal. from and to are the file names in the header. */
declare function unifiedDiff(before: codemode.Text, after: codemode.Text, options?: {context?: number, from?: string, to?: string}): string;

// If the compiler loads its "dom" library, these variables must have the types that it declares.

declare var DOMParser: typeof globalThis extends {onmessage: any, DOMParser: infer Declared} ? Declared
  : new () => {parseFromString(text: codemode.Text, type: "text/html" | `${string}/xml` | `${string}+xml`): codemode.Document};

declare var Headers: typeof globalThis extends {onmessage: any, Headers: infer Declared} ? Declared
  : new (init?: Record<string, string> | Iterable<[string, string]>) => codemode.Headers;

declare namespace codemode {
  interface Tools {
    files: {
      /** Get a detailed listing of all files and directories in a specified path. Results clearly distinguish between files and directories with [FILE] and [DIR] prefixes. This tool is essential for understanding directory structure and finding specific files within a directory. Only works within allowed directories. */
      list_directory: Tool<(input: {
        path: string
      }) => Promise<{
        content: string
      }>>;
      /** Read the complete contents of a file from the file system as text. Handles various text encodings and provides detailed error messages if the file cannot be read. Use this tool when you need to examine the contents of a single file. Use the 'head' parameter to read only the first N lines of a file, or the 'tail' parameter to read only the last N lines of a file. Operates on the file as text regardless of extension. Only works within allowed directories. */
      read_text_file: Tool<(input: {
        path: string,
        /** If provided, returns only the last N lines of the file */
        tail?: number,
        /** If provided, returns only the first N lines of the file */
        head?: number
      }) => Promise<{
        content: string
      }>>;
    };
    memory: {
      /** Create multiple new entities in the knowledge graph */
      create_entities: Tool<(input: {
        entities: {
          /** The name of the entity */
          name: string,
          /** The type of the entity */
          entityType: string,
          /** An array of observation contents associated with the entity */
          observations: string[]
        }[]
      }) => Promise<{
        entities: {
          /** The name of the entity */
          name: string,
          /** The type of the entity */
          entityType: string,
          /** An array of observation contents associated with the entity */
          observations: string[]
        }[]
      }>>;
      /** Create multiple new relations between entities in the knowledge graph. Relations should be in active voice */
      create_relations: Tool<(input: {
        relations: {
          /** The name of the entity where the relation starts */
          from: string,
          /** The name of the entity where the relation ends */
          to: string,
          /** The type of the relation */
          relationType: string
        }[]
      }) => Promise<{
        relations: {
          /** The name of the entity where the relation starts */
          from: string,
          /** The name of the entity where the relation ends */
          to: string,
          /** The type of the relation */
          relationType: string
        }[]
      }>>;
      /** Read the entire knowledge graph */
      read_graph: Tool<(input?: Record<string, never>) => Promise<{
        entities: {
          /** The name of the entity */
          name: string,
          /** The type of the entity */
          entityType: string,
          /** An array of observation contents associated with the entity */
          observations: string[]
        }[],
        relations: {
          /** The name of the entity where the relation starts */
          from: string,
          /** The name of the entity where the relation ends */
          to: string,
          /** The type of the relation */
          relationType: string
        }[]
      }>>;
    };
    metrics: {
      /** Get a service's requests and errors for each hour of this week. */
      error_rates: Tool<(input: {
        service: string
      }) => Promise<{
        hours: {
          start: string,
          /** integer */
          requests: number,
          /** integer */
          errors: number,
          /** integer */
          p95_latency_ms: number
        }[]
      }>>;
    };
    releases: {
      /** List this week's deploys. */
      list_deploys: Tool<(input?: {
        /** production or staging; both if left out */
        environment?: string
      }) => Promise<{
        deploys: {
          service: string,
          version: string,
          environment: string,
          commit: string,
          at: string
        }[]
      }>>;
    };
    scripts: {
      /** Find this week's production deploys of a service after which its error rate rose. */
      check_deploys: Tool<(input: {
        service: string,
        /** How many times the earlier rate counts as a rise. (default 3) */
        factor?: number
      }) => Promise<any>>;
      "check-deploys": Tools["scripts"]["check_deploys"];
      /** List the runbooks that nobody has reviewed lately, with their owners. */
      stale_runbooks: Tool<(input?: {
        /** default "runbooks" */
        directory?: string,
        /** The age at which a review no longer counts. (default 180) */
        days?: number
      }) => Promise<any>>;
      "stale-runbooks": Tools["scripts"]["stale_runbooks"];
      /** Copy who owns which service from a CODEOWNERS file into the knowledge graph. It adds only what is missing. */
      sync_owners: Tool<(input?: {
        /** default "CODEOWNERS" */
        path?: string,
        /** Report what is missing, and write nothing. (default false) */
        dryRun?: boolean
      }) => Promise<any>>;
      "sync-owners": Tools["scripts"]["sync_owners"];
    };
  }
}
