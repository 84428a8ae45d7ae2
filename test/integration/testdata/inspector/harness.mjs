// Starts a server and a browser context for each test. inspector_test.go sets the TEST_ variables.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.env.TEST_CHROMIUM, args: ["--no-sandbox"] });
after(() => browser.close());

/** Starts "codemode serve --http". It stops when the test t ends. mockServers holds the tools of mock-server.mjs by server name, and settings replaces top-level keys. */
export async function startServer(t, { token = "token-of-viewer", port = 0, mockServers = {}, limits = {}, settings = {} } = {}) {
  const config = JSON.parse(readFileSync(process.env.TEST_CONFIG, "utf8"));
  const directory = mkdtempSync(tmpdir() + "/inspector-");
  for (const [name, tools] of Object.entries(mockServers)) {
    writeFileSync(`${directory}/${name}.json`, JSON.stringify(tools));
    config.mcpServers[name] = { command: process.execPath, args: [import.meta.dirname + "/mock-server.mjs", `${directory}/${name}.json`] };
  }
  writeFileSync(directory + "/config.json", JSON.stringify({ ...config, limits, http: { tokens: { viewer: token } }, ...settings }));
  const child = spawn(process.env.TEST_BINARY, ["serve", "--http", String(port), "--config", directory + "/config.json"], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const stop = () => (child.kill("SIGKILL"), exited);
  t.after(() => stop().then(() => rmSync(directory, { recursive: true })));
  let url;
  let log = "";
  for await (const line of createInterface(child.stderr)) {
    log += line + "\n";
    url = /"inspector":"([^"]+)"/.exec(line)?.[1];
    if (url) break;
  }
  assert.ok(url, "serve exited before it listened:\n" + log);
  child.stderr.resume();
  const headers = { Authorization: "Bearer " + Buffer.from(token).toString("latin1") };
  const fetchAPI = async (path, body) => (await fetch(url + "api/" + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })).json();
  return {
    url,
    token,
    port: new URL(url).port,
    stop,
    fetchAPI,
    executeRun: (code, session) => fetchAPI("runs", { code, session }),
    startRun: (code, session) => fetchAPI("runs", { code, session, wait: false }),
    waitForRun: async ({ id }) => (await fetchAPI(`runs/${id}/wait`), fetchAPI("runs/" + id)),
    listQuestions: async () => (await fetchAPI("questions")).items,
  };
}

/** Opens a tab and signs in. */
export async function openTab(context, { url, token }) {
  const page = await context.newPage();
  await page.goto(`${url}#token=${token}`, { waitUntil: "commit" });
  await waitForText(page, "#link", "live");
  return page;
}

/** Defines a test that gets a signed-in page. It fails on an uncaught error in any tab. options are startServer's. */
export function testPage(name, body, options) {
  test(name, async (t) => {
    const server = await startServer(t, options);
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
    t.after(() => context.close());
    const pageErrors = [];
    context.on("weberror", (error) => pageErrors.push(error.error().stack));
    const page = await openTab(context, server);
    await body({ t, server, context, page });
    assert.deepEqual(pageErrors, []);
  });
}

export const waitForText = (page, selector, text) => page.locator(selector, { hasText: text }).filter({ visible: true }).first().waitFor();

export const getButton = (page, name) => page.getByRole("button", { name }).first();

/** Waits until the page has polled the server count times. */
export async function waitForPolls(page, count) {
  for (let i = 0; i < count; i++) await page.waitForResponse("**/api/activity");
}

/** Reports whether the center of the element is on the screen, and neither clipped nor covered. */
export const isOnScreen = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

export async function takeScreenshot(page, name) {
  const directory = process.env.CODEMODE_SCREENSHOTS;
  if (directory) await page.screenshot({ path: `${directory}/${name}.png`, animations: "disabled" });
}
