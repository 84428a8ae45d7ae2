type Encoding = "utf8" | "hex" | "base64" | "base64url" | "latin1" | "ascii" | "utf16le";
type CompressionFormat = "gzip" | "zlib" | "raw deflate";
type URLComponent = "protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash";
type URLComponents = Record<URLComponent | "href" | "origin", string>;

/** The Go functions that modules can call. modules.go registers them. */
interface Host {
  load(module: "exception"): { DOMException: new (message?: string, name?: string) => Error };
  load(module: "bytes"): { toByteView(source: unknown, description: string): Uint8Array; concatBytes(parts: Uint8Array[]): Uint8Array };
  load(module: "buffer"): { Buffer: { from(source: unknown, encoding?: string): Uint8Array & { toString(encoding: string): string } } };
  encode(text: string, encoding: Encoding): ArrayBuffer;
  decode(bytes: Uint8Array, encoding: Encoding | "utf16be" | "windows-1252"): string;
  decode(bytes: Uint8Array, encoding: string, strict: boolean): string | undefined;
  parseURL(input: string, base?: string): URLComponents | null;
  setURLComponent(href: string, component: URLComponent, value: string): URLComponents | null;
  fillRandom(target: Uint8Array, isRandomValues: boolean): void;
  digest(algorithm: string, bytes: Uint8Array, key?: Uint8Array): ArrayBuffer | undefined;
  compress(format: CompressionFormat, bytes: Uint8Array, level: number): ArrayBuffer;
  decompress(format: CompressionFormat, bytes: Uint8Array, maxOutputLength: number): ArrayBuffer;
}

declare function setTimeout(callback: () => void, ms: number): number;
declare function queueMicrotask(callback: () => void): void;
