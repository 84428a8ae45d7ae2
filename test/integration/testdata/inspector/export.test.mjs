import assert from "node:assert/strict";
import { getButton, testPage, waitForPolls, waitForText } from "./harness.mjs";

// inspector_test.go checks that the archive has no secret, and that it passes "codemode test".
testPage("Save as test needs one download", async ({ server, page }) => {
  const run = await server.executeRun(`const key = "${process.env.TEST_SECRET}";\nreturn [await tools.shop.mark({text: key}), key.length]`);
  await waitForText(page, "#detail h2", run.id);
  const filenames = [];
  page.on("download", (download) => filenames.push(download.suggestedFilename()));
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save as test").click()]);
  await download.saveAs(process.env.TEST_ARCHIVE);
  await waitForPolls(page, 2);
  assert.deepEqual(filenames, [run.id + ".zip"]);
});

testPage("a recording that would reveal random values needs a confirmation", async ({ server, page }) => {
  const run = await server.executeRun("return crypto.getRandomValues(new Uint8Array(4)).length");
  await waitForText(page, "#detail h2", run.id);
  const confirmation = page.waitForEvent("dialog").then((dialog) => dialog.accept().then(() => dialog.message()));
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save as test").click()]);
  assert.match(await confirmation, /reveals the bytes/);
  assert.equal(download.suggestedFilename(), run.id + ".zip");
});
