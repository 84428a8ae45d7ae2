import assert from "node:assert/strict";
import { getButton, takeScreenshot, testPage, waitForText } from "./harness.mjs";

testPage("an interrupted run resumes without repeating its write", async ({ server, page }) => {
  const code = `await tools.shop.mark({text: input.text}); return tools.shop.wipe({})`;
  const first = await server.fetchAPI("runs", { code, input: { text: "once" }, session: "job", wait: false });
  await waitForText(page, ".question", first.id);
  await getButton(page, "Interrupt").click();
  await page.locator(".question").waitFor({ state: "detached" });
  await getButton(page, "Resume").click();
  await waitForText(page, "#detail .head", "resumes " + first.id);
  await getButton(page, "Allow once").click();
  await waitForText(page, "#detail .head .state", "succeeded");
  await waitForText(page, ".call", /shop\.mark.*reused/);
  await takeScreenshot(page, "resumed");
  assert.doesNotMatch(await page.locator(".call").last().innerText(), /reused|not sent/);
  assert.match(await page.innerText("#detail .head"), /session job/);
  assert.equal(await page.getByRole("button", { name: "Resume" }).count(), 0);
});

testPage(
  "a write of unknown outcome needs a choice before a run resumes",
  async ({ server, page }) => {
    const first = await server.executeRun(`await tools.shop.mark({text: "before"}); return [await tools.mail.send({to: "<b>ada</b>"})]`);
    const dialog = page.getByRole("dialog");
    await getButton(page, "Resume").click();
    await waitForText(page, "dialog", /mail\.send.*<b>ada<\/b>/);
    await takeScreenshot(page, "unknown-write");
    await getButton(dialog, "Resume").click();
    await getButton(dialog, "Cancel").click();
    await dialog.waitFor({ state: "detached" });
    assert.deepEqual((await server.fetchAPI("runs")).items.map((run) => run.id), [first.id]);

    // The mock server exits at every call, so the outcome of the resent write is unknown too.
    for (const [choice, expectedLabel] of [["No: send it again", "failed"], ["Yes: skip it", "succeeded"]]) {
      const previousId = await page.innerText("#detail h2");
      await getButton(page, "Resume").click();
      await dialog.getByLabel(choice).check();
      await getButton(dialog, "Resume").click();
      await waitForText(page, "#detail .head", "resumes " + previousId);
      await waitForText(page, "#detail .head .state", expectedLabel);
      if (expectedLabel === "failed") await waitForText(page, ".call", "outcome unknown");
    }
    assert.deepEqual((await server.waitForRun({ id: await page.innerText("#detail h2") })).value, [null]);
  },
  { mockServers: { mail: [{ name: "send", inputSchema: { type: "object" }, annotations: { destructiveHint: false } }] } },
);
