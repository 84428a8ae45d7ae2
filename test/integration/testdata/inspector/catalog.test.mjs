import assert from "node:assert/strict";
import { getButton, takeScreenshot, testPage, waitForText } from "./harness.mjs";

const properties = Object.fromEntries(Array.from({ length: 150 }, (_, i) => ["parameter_" + i, { type: "string" }]));
const tools = Array.from({ length: 45 }, (_, i) => ({
  name: "widget_" + i,
  description: "Reads a widget.",
  inputSchema: { type: "object", properties },
  annotations: { readOnlyHint: true },
}));

testPage(
  "the catalog pages, shows a whole signature and names broken servers",
  async ({ server, page }) => {
    await server.executeRun("return Object.keys(tools.wide)");
    await page.click(`nav a[href="#catalog"]`);
    await waitForText(page, "#unavailable", /broken: .*exit/);
    await getButton(page, "Show more tools").waitFor();
    await takeScreenshot(page, "catalog-list");

    await page.fill("#query", "widget");
    for (const remainingCount of [25, 5]) await getButton(page, `Show more tools (${remainingCount} remaining)`).click();
    await page.locator(".match").nth(44).waitFor();
    assert.equal(new Set(await page.locator(".match h2").allTextContents()).size, 45);
    const card = page.locator(".match").last();
    assert.match(await card.innerText(), /read-only/);
    assert.doesNotMatch(await card.innerText(), /parameter_149/);
    await getButton(card, "Show whole signature").click();
    await card.getByText("parameter_149").waitFor();
  },
  { mockServers: { wide: tools } },
);
