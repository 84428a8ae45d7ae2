/**
 * The Session API's types, as defined in /api/openapi.json.
 * @typedef {{id: string, parent?: string, caller?: string, session: string, status: string, interrupted?: boolean, yielded?: boolean,
 *   resumable?: boolean, resumedFrom?: string, started: string, ended?: string,
 *   preview: string, callCount: number, toolBytes: number, contextBytes: number}} RunSummary
 * @typedef {{id: number, tool: string, status: string, started: string, ended?: string, bytes: number, effect?: string,
 *   notSent?: boolean, reused?: boolean, outcomeUnknown?: boolean}} Call
 * @typedef {{number: number, tool: string, preview: string}} UnknownWrite
 * @typedef {{type: string, text?: string, mimeType?: string, data?: string}} Block
 * @typedef {RunSummary & {code: string, input?: unknown, calls: Call[], content?: Block[], thinned?: boolean,
 *   unknownWrites?: UnknownWrite[], error?: {kind: string, message: string, line?: number}}} Run
 * @typedef {{type?: string, title?: string, description?: string, default?: unknown, format?: string, pattern?: string,
 *   minimum?: number, maximum?: number, minLength?: number, maxLength?: number, minItems?: number, maxItems?: number,
 *   enum?: unknown[], enumNames?: string[], oneOf?: Choice[], anyOf?: Choice[], items?: Field}} Field
 * @typedef {{const: unknown, title?: string}} Choice
 * @typedef {{message?: string, url?: string, requestedSchema?: {properties?: Record<string, Field>, required?: string[]}}} Elicitation
 * @typedef {{id: string, runId: string, caller?: string, session: string, server: string, tool: string, reason?: string,
 *   elicitation?: Elicitation}} Question
 * @typedef {{name: string, state: string, protocol?: string, tools: number, inFlight: number, startupMs?: number,
 *   error?: string, stderr?: string, warnings?: string[]}} Server
 * @typedef {{path: string, effect?: string, description?: string, signature?: string}} Tool
 * @typedef {{items: Tool[], remaining: number, next: {offset: number} | null, unavailable?: Record<string, string>}} SearchResult
 * @typedef {{seq: number, questions: string[], caller: string}} Activity
 */

/** The caller whose token the page has; undefined until the first poll. @type {string | undefined} */
let ownCaller;

/** Returns the name of the caller of item if that is another one, which only an operator sees. @param {{caller?: string}} item */
const formatOtherCaller = ({ caller = "" }) => (ownCaller === undefined || caller === ownCaller ? "" : formatCaller(caller));

/** A request got no response from codemode, or its token was rejected. The connection status reports it. */
class ConnectionError extends Error {
  /** @param {"offline" | "signed out"} state */
  constructor(state) {
    super(state === "offline" ? "Cannot reach the server." : "The server no longer accepts this token.");
    this.state = state;
  }
}

/** The API responded with an error. */
class APIError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A header is a string of bytes, and the server compares them with the token's UTF-8. @param {string} token */
const formatAuthorization = (token) => "Bearer " + String.fromCharCode(...new TextEncoder().encode(token));

/**
 * Returns the body of the response.
 * @param {string} path under api/
 * @param {object} [body] if present, the method is POST
 * @param {number} [timeoutMillis]
 */
async function fetchAPI(path, body, timeoutMillis = 120_000) {
  const token = sessionStorage.getItem(tokenKey);
  let response;
  let content;
  try {
    response = await fetch("api/" + path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(token ? { Authorization: formatAuthorization(token) } : {}) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMillis),
    });
    content = await response.arrayBuffer();
  } catch {
    throw new ConnectionError("offline");
  }
  if (response.ok) return content;
  if (response.status === 401) throw new ConnectionError("signed out");
  // An error that is not JSON comes from a proxy.
  if (response.headers.get("Content-Type") !== "application/json") throw new ConnectionError("offline");
  throw new APIError(JSON.parse(new TextDecoder().decode(content)).error, response.status);
}

/** @param {Parameters<typeof fetchAPI>} request */
const fetchText = async (...request) => new TextDecoder().decode(await fetchAPI(...request));

/** @param {Parameters<typeof fetchAPI>} request */
const fetchJSON = async (...request) => JSON.parse(await fetchText(...request));
