import assert from "node:assert/strict";
import { getButton, openTab, startServer, takeScreenshot, testPage, waitForText } from "./harness.mjs";

testPage("eight tabs are all live", async ({ server, context, page }) => {
  const pages = [page];
  while (pages.length < 8) pages.push(await openTab(context, server));
  const run = await server.startRun("return tools.shop.wipe({})");
  for (const tab of pages) await waitForText(tab, ".question", run.id);
  await getButton(pages.at(-1), "Allow once").click();
  for (const tab of pages) await waitForText(tab, "#detail .head .state", "succeeded");
});

testPage("a stopped server is reported, and the page recovers", async ({ t, server, page }) => {
  const older = await server.executeRun("1");
  await waitForText(page, "#detail h2", older.id);
  const newer = await server.executeRun("2");
  await waitForText(page, "#detail h2", newer.id);
  await server.stop();
  await page.click(`#run-list a[href$="${older.id}"]`);
  await waitForText(page, "[role=alert]", "Cannot reach the server");
  await waitForText(page, "#detail", "Cannot reach the server");
  await waitForText(page, "#link", "offline");
  await takeScreenshot(page, "offline");
  assert.doesNotMatch(await page.innerText("body"), /older than the history/);

  const restarted = await startServer(t, { port: server.port });
  await waitForText(page, "#detail", "older than the history");
  assert.ok(await page.locator("#connection").isHidden());
  await restarted.executeRun("// after the restart");
  await waitForText(page, "#run-list", "after the restart");
});

testPage("a changed token leads to the sign-in form", async ({ t, server, page }) => {
  await waitForText(page, "#detail h2", (await server.executeRun("1")).id);
  await server.stop();
  await startServer(t, { port: server.port, token: "another-token" });
  await waitForText(page, "[role=alert]", "no longer accepts this token");
  assert.doesNotMatch(await page.innerText("body"), /older than the history/);
  await getButton(page, "Sign in").click();
  await waitForText(page, "#wrong", "not valid");
  await page.fill("#token", "another-token");
  await getButton(page, "Open the inspector").click();
  await waitForText(page, "#link", "live");
});

testPage(
  "a token in the URL may have +, &, = and %, verbatim or percent-encoded",
  async ({ server, context, page }) => {
    assert.equal(page.url(), server.url);
    await openTab(context, { url: server.url, token: encodeURIComponent(server.token) });
    // On a page that is already open, only the fragment changes.
    const signInPage = await context.newPage();
    await signInPage.goto(server.url);
    await signInPage.evaluate((token) => (location.hash = "token=" + token), server.token);
    await waitForText(signInPage, "#link", "live");
  },
  { token: "a+b/c&d#e%zz<é>==" },
);
