import assert from "node:assert/strict";
import { getButton, takeScreenshot, testPage, waitForText } from "./harness.mjs";

const otherCaller = "<b>bot</b>";

testPage(
  "an operator answers another caller's approval and reads the usage of all callers",
  async ({ server, page }) => {
    const startOtherRun = (code, wait) =>
      fetch(server.url + "api/runs", { method: "POST", headers: { Authorization: "Bearer token-of-bot" }, body: JSON.stringify({ code, wait }) });
    await server.executeRun("await tools.shop.mark({}); await tools.shop.mark({})");
    await startOtherRun("throw new Error('no')", true);
    const run = await (await startOtherRun("await tools.shop.image({})", false)).json();
    await waitForText(page, ".question", otherCaller);
    await waitForText(page, "#run-list .facts", otherCaller);
    await getButton(page, "Allow once").click();
    assert.equal((await server.waitForRun(run)).status, "succeeded");

    await page.click(`nav a[href="#usage"]`);
    await waitForText(page, "#usage td", "shop.image");
    const readSums = async () => (await page.locator("#usage .sum").allTextContents()).slice(0, 3);
    assert.deepEqual(await readSums(), ["3", "1", "3"]);
    assert.equal(await page.locator("#usage .plot").first().locator(".stack").count(), 24);
    assert.ok((await page.locator("#usage .stack span").first().boundingBox()).height > 50);
    await takeScreenshot(page, "usage");

    await page.selectOption("#usage-days", "30");
    await page.selectOption("#usage-caller", "viewer");
    await page.locator("#usage td", { hasText: "shop.image" }).waitFor({ state: "detached" });
    assert.deepEqual(await readSums(), ["1", "0", "2"]);
    assert.equal(await page.locator("#usage .plot").first().locator(".stack").count(), 30);
  },
  {
    settings: {
      http: { tokens: { viewer: "token-of-viewer", [otherCaller]: "token-of-bot" } },
      callers: { viewer: { roles: ["operator"] } },
      permissions: [{ action: "shop_mark", effect: "allow" }, { action: "shop_image", effect: "ask" }],
    },
  },
);
