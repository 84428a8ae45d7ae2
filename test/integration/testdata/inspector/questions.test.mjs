import assert from "node:assert/strict";
import { getButton, isOnScreen, takeScreenshot, testPage, waitForPolls, waitForText } from "./harness.mjs";

/** Starts two runs that each wait for an approval, and points at the first "Allow once". */
async function pointAtFirstOfTwoQuestions(server, page) {
  const first = await server.startRun(`return tools.shop.wipe({cache: "first"})`);
  await waitForText(page, ".question", "first");
  await server.startRun(`return tools.shop.wipe({cache: "other"})`);
  await waitForText(page, ".question", "other");
  await getButton(page, "Allow once").click({ trial: true });
  await getButton(page, "Allow once").hover();
  return first;
}

async function pressMouse(page, clickCount) {
  await page.mouse.down({ clickCount });
  await page.mouse.up({ clickCount });
}

testPage("a double click approves one call", async ({ server, page }) => {
  const first = await pointAtFirstOfTwoQuestions(server, page);
  await pressMouse(page, 1);
  await page.locator(".question", { hasText: "first" }).waitFor({ state: "detached" });
  await getButton(page, "Allow once").click({ trial: true });
  assert.equal(await page.locator("button:hover").textContent(), "Allow once");
  await pressMouse(page, 2);
  await waitForPolls(page, 2);
  assert.equal((await server.waitForRun(first)).value, "wiped");
  assert.deepEqual((await server.listQuestions()).map((question) => question.input), [{ cache: "other" }]);
});

testPage("a card that has just moved ignores a click", async ({ server, page }) => {
  const first = await pointAtFirstOfTwoQuestions(server, page);
  // The page itself clicks as soon as the card has moved, so the result does not depend on the machine's load.
  await page.evaluate(() => {
    const questions = document.getElementById("questions");
    new MutationObserver(() => questions.querySelector("button")?.click()).observe(questions, { childList: true });
  });
  await server.fetchAPI(`runs/${first.id}/interrupt`, {});
  await page.locator(".question", { hasText: "first" }).waitFor({ state: "detached" });
  await waitForPolls(page, 2);
  assert.equal((await server.listQuestions()).length, 1);
  await getButton(page, "Allow once").click();
  await page.locator(".question").waitFor({ state: "detached" });
});

testPage("every field of a long input is visible or folded", async ({ server, page }) => {
  await server.startRun(`return tools.shop.wipe({body: "word ".repeat(200000) + "END", ids: Array.from({length: 5000}, (_, i) => i),
    options: {note: "n".repeat(9000), force: true}, recipient: "everyone"})`);
  await getButton(page, "Allow once").click({ trial: true });
  await takeScreenshot(page, "long-input");
  for (const text of ['"body"', '"ids"', '"force"', '"everyone"', "Show 999,804 more characters", "Show 4,995 more items"]) {
    assert.ok(await isOnScreen(page.locator(".question").getByText(text, { exact: true })), text);
  }
  await getButton(page, "Show 999,804 more characters").click();
  await waitForText(page, ".question", `word END"`);
  const hasInnerScroll = (elements) => elements.some((element) => getComputedStyle(element).overflowY !== "visible");
  assert.equal(await page.locator("#questions, #questions :not(button)").evaluateAll(hasInnerScroll), false);
});

testPage("the buttons are not above the last of many fields", async ({ server, page }) => {
  await server.startRun(`return tools.shop.wipe(Object.fromEntries(Array.from({length: 130}, (_, i) => ["field" + i, i])))`);
  await getButton(page, "Allow once").click({ trial: true });
  assert.ok(await isOnScreen(getButton(page, "Show 30 more fields")));
  await getButton(page, "Show 30 more fields").click();
  await waitForText(page, ".question", `"field129": 129`);
});

testPage("one card lists the calls that wait together", async ({ server, page }) => {
  const run = await server.startRun(`await Promise.all(Array.from({length: 25}, (_, id) => tools.shop.wipe({id})));
    await tools.shop.wipe({id: "later"}); return tools.shop.wipe({id: "last"})`);
  await waitForText(page, ".question", "Allow 25 calls of shop.wipe?");
  await waitForText(page, ".question", "because it is declared destructive");
  await takeScreenshot(page, "group");
  await getButton(page, "Show 5 more calls").click();
  assert.equal(await page.locator(".inputs li").count(), 25);
  await getButton(page, "Allow once (25 calls)").click();
  await waitForText(page, ".question", `"later"`);
  await getButton(page, "For this run").click();
  assert.equal((await server.waitForRun(run)).value, "wiped");
});

testPage("a form that breaks its constraints is not sent", async ({ server, page }) => {
  const properties = {
    size: { type: "integer", minimum: 1, maximum: 5 },
    code: { type: "string", minLength: 3, maxLength: 4 },
    contact: { type: "string", format: "email" },
    tags: { type: "array", maxItems: 1, items: { type: "string", enum: ["a", "b"] } },
  };
  const run = await server.startRun(`return tools.shop.ask({text: "Order?", schema: ${JSON.stringify({ type: "object", required: ["size"], properties })}})`);
  const getField = (name) => page.locator("label", { has: page.getByText(name, { exact: true }) }).locator("input, select");
  await getField("size").fill("9");
  await getButton(page, "Send").click();
  assert.ok(await getField("size").evaluate((input) => input.validity.rangeOverflow));
  await getField("size").fill("2");
  for (const [name, invalid, valid] of [["code", "ab", "abc"], ["contact", "nobody", "a@example.com"], ["tags", ["a", "b"], ["b"]]]) {
    const setValue = (value) => (Array.isArray(value) ? getField(name).selectOption(value) : getField(name).fill(value));
    await setValue(invalid);
    await getButton(page, "Send").click();
    await waitForText(page, ".question [role=alert]", name);
    await takeScreenshot(page, "invalid-form");
    await setValue(valid);
  }
  await getButton(page, "Send").click();
  assert.equal((await server.waitForRun(run)).value, "accept map[code:abc contact:a@example.com size:2 tags:[b]]");
});
