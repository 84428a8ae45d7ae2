// Usage: oidc-login.mjs CODEMODE CONFIG
// Starts oidc-provider and codemode on loopback. The official client gets only the URL of /mcp, and logs in by itself.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import Provider from "oidc-provider";

const [binary, configPath] = process.argv.slice(2);
const redirectUrl = "http://127.0.0.1/callback"; // never requested

const providerServer = createServer().listen(0, "127.0.0.1");
await once(providerServer, "listening");
const issuer = `http://127.0.0.1:${providerServer.address().port}`;

const service = spawn(binary, ["serve", "--http", "0", "--config", configPath], { env: { ...process.env, ISSUER: issuer }, stdio: ["ignore", "inherit", "pipe"] });
process.on("exit", () => service.kill());
const mcpUrl = await new Promise((resolve, reject) => {
  service.on("exit", () => reject(new Error("serve exited before it listened")));
  createInterface({ input: service.stderr }).on("line", (line) => {
    console.error(line);
    if (line.includes('"listening"')) resolve(new URL(JSON.parse(line).mcp));
  });
});

const provider = new Provider(issuer, {
  scopes: ["openid", "tools"],
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_context, resource) {
        assert.equal(resource, mcpUrl.href);
        return { scope: "tools", audience: "codemode", accessTokenFormat: "jwt" };
      },
    },
  },
  extraTokenClaims: (_context, token) => ({ groups: token.accountId === "alice" ? ["ops"] : [] }),
});
providerServer.on("request", provider.callback());

/** Submits the provider's login and consent forms as a browser would, and returns the authorization code. */
async function submitLoginForms(url, account) {
  const cookies = new Map();
  let body;
  while (!url.href.startsWith(redirectUrl)) {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    assert.ok(response.status < 400, page);
    const location = response.headers.get("location");
    body = location ? undefined : new URLSearchParams({ prompt: page.match(/name="prompt" value="(\w+)"/)[1], login: account, password: "any" });
    url = new URL(location ?? url, url);
  }
  assert.ok(url.searchParams.has("code"), url.href);
  return url.searchParams.get("code");
}

/** Returns a client that is logged in as account. */
async function connectClient(account) {
  const stored = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", application_type: "native" },
    clientInformation: () => stored.client,
    saveClientInformation: (client) => void (stored.client = client),
    tokens: () => stored.tokens,
    saveTokens: (tokens) => void (stored.tokens = tokens),
    codeVerifier: () => stored.verifier,
    saveCodeVerifier: (verifier) => void (stored.verifier = verifier),
    redirectToAuthorization: (url) => void (stored.authorizationUrl = url),
  };
  const transport = new StreamableHTTPClientTransport(mcpUrl, { authProvider });
  await assert.rejects(new Client({ name: "oidc-login", version: "1" }).connect(transport), UnauthorizedError);
  await transport.finishAuth(await submitLoginForms(stored.authorizationUrl, account));
  const client = new Client({ name: "oidc-login", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(mcpUrl, { authProvider }));
  return client;
}

for (const [account, hasRole] of [["alice", true], ["bob", false]]) {
  const client = await connectClient(account);
  const executeScript = (code) => client.callTool({ name: "execute", arguments: { code } });
  assert.equal((await executeScript("return 6 * 7")).content[0].text, "42");
  assert.equal((await client.listTools()).tools[0].description.includes("shop"), hasRole);
  assert.equal(!(await executeScript("return tools.shop.wipe({})")).isError, hasRole);
  await client.close();
}
console.log("all assertions passed");
process.exit(0);
