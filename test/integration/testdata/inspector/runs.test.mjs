import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { getButton, isOnScreen, takeScreenshot, testPage, waitForPolls, waitForText } from "./harness.mjs";

const sleepingScript = `await new Promise((resolve) => setTimeout(resolve, 100000))`;
const getRow = (page, { id }) => page.locator(`#run-list a[href$="${id}"]`);
const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

testPage("Interrupt stops the run that was shown", async ({ server, page }) => {
  const shown = await server.startRun(sleepingScript);
  await getButton(page, "Interrupt").click({ trial: true });
  await getButton(page, "Interrupt").hover();
  const newer = await server.startRun(sleepingScript);
  await getRow(page, newer).waitFor();
  await waitForPolls(page, 4);
  await page.mouse.down();
  await page.mouse.up();
  assert.equal((await server.waitForRun(shown)).interrupted, true);
  assert.equal((await server.fetchAPI("runs/" + newer.id)).status, "running");
  await waitForText(page, "#detail .head .state", "interrupted");
  await page.mouse.move(0, 0);
  await waitForText(page, "#detail h2", newer.id);
});

testPage("the row of a run that is making calls keeps the focus and a click", async ({ server, page }) => {
  const busy = await server.startRun(`for (;;) { await tools.shop.image({}); await new Promise((resolve) => setTimeout(resolve, 200)) }`);
  const other = await server.executeRun("1");
  await waitForText(page, "#detail h2", other.id);
  async function waitForRowUpdate() {
    const text = await getRow(page, busy).textContent();
    await getRow(page, busy).filter({ hasNotText: text }).waitFor();
  }
  await getRow(page, busy).hover();
  await page.mouse.down();
  await waitForRowUpdate();
  await page.mouse.up();
  await waitForText(page, "#detail h2", busy.id);

  await page.focus("#filter");
  await page.keyboard.press("Tab");
  await waitForRowUpdate();
  assert.ok(await hasFocus(getRow(page, busy)));
});

testPage("the filter searches the whole script, and says if nothing matches", async ({ server, page }) => {
  const long = await server.executeRun("// a line of filler\n".repeat(59) + `return "Aubergine"`);
  const other = await server.executeRun("1");
  await getRow(page, other).waitFor();
  await page.fill("#filter", "aubergine");
  await getRow(page, other).waitFor({ state: "detached" });
  assert.ok(await getRow(page, long).isVisible());
  await page.fill("#filter", "courgette");
  await waitForText(page, "aside", "No run matches “courgette”");
  assert.equal(await page.locator("#run-list li").count(), 0);
});

testPage("arrow keys move in the list, and one key reaches the detail", async ({ server, page }) => {
  const runs = [];
  for (const code of ["1", "2", "3"]) runs.unshift(await server.executeRun(code));
  await waitForText(page, "#detail h2", runs[0].id);
  await page.focus("#filter");
  for (const [key, index] of [["ArrowDown", 0], ["ArrowDown", 1], ["End", 2], ["ArrowDown", 2], ["Home", 0], ["End", 2], ["ArrowUp", 1]]) {
    await page.keyboard.press(key);
    await waitForText(page, "#detail h2", runs[index].id);
    assert.ok(await hasFocus(getRow(page, runs[index])), key);
  }
  for (const key of ["ArrowRight", "Tab"]) {
    await page.keyboard.press(key);
    assert.ok(await hasFocus(page.locator("#detail")), key);
    await page.keyboard.press("Escape");
    assert.ok(await hasFocus(getRow(page, runs[1])));
  }
});

testPage("the failing line and the failed call are scrolled into view", async ({ server, page }) => {
  const filler = "// filler\n".repeat(100);
  await server.executeRun(`for (let i = 0; i < 250; i++) await tools.shop.mark({text: "" + i});\n${filler}await tools.metrics.error_rates(JSON.parse('{"service": 5}'));\n${filler}`);
  await waitForText(page, ".gutter .faulty", "102");
  await takeScreenshot(page, "scrolled-to-failure");
  assert.ok(await isOnScreen(page.locator(".faulty")));
  const failedCall = page.locator(".call", { hasText: "failed" });
  assert.ok(await isOnScreen(failedCall));
  assert.match(await failedCall.innerText(), /metrics\.error_rates[^]*read-only[^]*not sent/);
  await failedCall.click();
  await waitForText(page, ".call[open] .fault", "service");
  assert.ok(await isOnScreen(failedCall.locator("summary")));
  await getButton(page, "Show more calls").click();
  await page.waitForFunction(() => document.querySelectorAll(".call").length === 251);
});

testPage("each status has a label in text", async ({ server, page }) => {
  const runByLabel = {
    succeeded: await server.executeRun("1"),
    failed: await server.executeRun("missing()"),
    running: await server.startRun(sleepingScript),
    waiting: await server.startRun("await tools.shop.wipe({})"),
    interrupted: await server.startRun(sleepingScript),
  };
  await server.fetchAPI(`runs/${runByLabel.interrupted.id}/interrupt`, {});
  await waitForText(page, ".question", "shop.wipe");
  for (const [label, run] of Object.entries(runByLabel)) {
    await getRow(page, run).getByText(label, { exact: true }).waitFor();
    await getRow(page, run).click();
    await waitForText(page, "#detail .head .state", label);
  }
  await waitForText(page, "nav", "1 unavailable");
  await takeScreenshot(page, "labels");
  await page.setViewportSize({ width: 420, height: 900 });
  await takeScreenshot(page, "narrow");
});

testPage(
  "a write without a response is marked",
  async ({ server, page }) => {
    await server.executeRun(`await tools.mail.send({})`);
    await waitForText(page, ".call", /additive.*outcome unknown.*failed/);
  },
  { mockServers: { mail: [{ name: "send", inputSchema: { type: "object" }, annotations: { destructiveHint: false } }] } },
);

testPage(
  "a run that outlasts its MCP request is labelled yielded",
  async ({ t, server, page }) => {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { Authorization: "Bearer " + server.token } };
    await client.connect(new StreamableHTTPClientTransport(new URL(server.url + "mcp"), { requestInit }));
    t.after(() => client.close());
    await client.callTool({ name: "execute", arguments: { code: sleepingScript } });
    await waitForText(page, "#run-list .label", "yielded");
    await waitForText(page, "#detail .head .state", "yielded");
    assert.equal((await server.fetchAPI("runs?query=yielded")).items.length, 1);
  },
  { limits: { yield: 200 } },
);
