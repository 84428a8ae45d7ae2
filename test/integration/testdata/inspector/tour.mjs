// Usage: tour.mjs CHROMIUM URL TOKEN SCRIPT ARCHIVE_PATH [SCREENSHOTS_DIRECTORY]
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, url, token, scriptPath, archivePath, screenshots] = process.argv.slice(2);
const api = async (path, body) =>
  (await fetch(`${url}/api/${path}`, { method: body ? "POST" : "GET", headers: { Authorization: "Bearer " + token }, body: JSON.stringify(body) })).json();
const start = (code, session, wait = true) => api("runs", { code, session, wait });
const outcome = async ({ id }) => (await api(`runs/${id}/wait`), api(`runs/${id}`));

const browser = await chromium.launch({ executablePath, args: ["--no-sandbox"] });
const page = await browser.newPage({ viewport: { width: 1600, height: 960 }, colorScheme: "dark" });
const pageErrors = [];
page.on("pageerror", (error) => pageErrors.push(error.message));
page.on("dialog", (dialog) => pageErrors.push("dialog: " + dialog.message()));
page.on("console", (message) => message.type() === "error" && !message.text().includes("401") && pageErrors.push(message.text()));
page.on("request", (request) => request.url().startsWith(url) || /^(data|blob):/.test(request.url()) || pageErrors.push(request.url()));
const takeScreenshot = (name) => screenshots && page.screenshot({ path: `${screenshots}/${name}.png`, animations: "disabled" });
const waitForText = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const clickButton = (name) => page.getByRole("button", { name }).click();

await page.goto(url);
await page.fill("#token", "wrong");
await clickButton("Open the inspector");
await waitForText("#wrong", "not valid");
await takeScreenshot("signin");
await page.goto("about:blank");
await page.goto(`${url}/#token=${token}`, { waitUntil: "commit" });
await waitForText("#link", "live");
await waitForText("#detail", "No runs yet");
assert.equal(page.url(), url + "/");

await start(`// Which tools know about deploys?\nreturn search({ query: "deploys" }).items.map((item) => item.path);`, "ses_triage");
await start(`// Count this week's deploys\nconst { items } = await tools.releases.list_deploys({ environment: "production" });\nreturn items.length;`, "ses_triage");
await waitForText("#detail .fault", "TypeError");
await waitForText(".gutter .faulty", "3");
await takeScreenshot("failed");
await start(`// Count this week's deploys\nconst { deploys } = await tools.releases.list_deploys({ environment: "production" });\nreturn deploys.length;`, "ses_triage");
const report = await start(readFileSync(scriptPath, "utf8"), "ses_triage");
const wiping = await start(`// Clear the cache of the bad release\nreturn tools.shop.wipe({ cache: "checkout", build: 12345678901234567890n });`, "ses_cleanup", false);
await waitForText(".question", `"build": 12345678901234567890`);
await page.click(`#run-list a[href$="${report.id}"]`);
await waitForText("#detail h2", report.id);
assert.equal(await page.locator(".call").count(), report.callCount);
await page.locator("[aria-disabled]").first().waitFor({ state: "detached" });
await takeScreenshot("inspector");
await page.locator(".call summary").first().click();
await waitForText(".call[open]", `"deploys"`);
await page.emulateMedia({ colorScheme: "light" });
await clickButton("Allow once");
assert.equal((await outcome(wiping)).value, "wiped");
await page.locator(".question").waitFor({ state: "detached" });
await takeScreenshot("call");

const [download] = await Promise.all([page.waitForEvent("download"), clickButton("Save as test")]);
await download.saveAs(archivePath);

// A reload keeps the token and the selected run.
await page.reload({ waitUntil: "commit" });
await waitForText("#detail h2", report.id);

await page.click(`nav a[href="#runs"]`);
const asking = await start(`return tools.shop.ask({text: "<b>How many?</b>", schema: {type: "object", required: ["size"],
  properties: {size: {type: "integer"}, colour: {type: "string", enum: ["red", "green"]}, rush: {type: "boolean", default: true}}}})`, "ses_forms", false);
await waitForText(".question", "<b>How many?</b>");
await page.getByLabel("size").fill("3");
await page.getByLabel("colour").selectOption("green");
await takeScreenshot("question");
await clickButton("Send");
assert.equal((await outcome(asking)).value, "accept map[colour:green rush:true size:3]");

const long = await start(`return tools.shop.wipe({cache: "a, {b} \\ufe01 " + '"c" '.repeat(40000), build: 1})`, "ses_long", false);
await waitForText(".question", String.raw`"cache": "a, {b} \ufe01 \"c\" \"c\" `);
await clickButton("Allow once");
await outcome(long);

await fetch(`${url}/api/runs`, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: `{"code": "1", "input": {"id": 12345678901234567891}}` });
await waitForText("#detail", `"id": 12345678901234567891`);

const markup = `<img src=x onerror=alert(1)></script><script>alert(2)</script>`;
const waiting = await start(`// ${markup}\nawait tools.shop.mark({text: ${JSON.stringify(markup + "\u202e")}}); await new Promise((r) => setTimeout(r, 60000))`, markup, false);
await waitForText("#detail h2", waiting.id);
await page.locator(".call summary").click();
await waitForText(".call[open]", markup + "\\u202e");
await clickButton("Interrupt");
await waitForText("#detail .fault", "interrupted");
await page.fill("#filter", "ses_triage");
await page.waitForFunction(() => document.querySelectorAll("#run-list li").length === 4);

await page.click(`nav a[href="#servers"]`);
await waitForText(".server", "<img src=x onerror=alert(1)> no licence");
await takeScreenshot("servers");
await page.click(`nav a[href="#catalog"]`);
await waitForText("#description", "What the model is told");
await page.fill("#query", "error rate");
await waitForText(".match", "tools.metrics.error_rates");
await takeScreenshot("catalog");

assert.equal(await page.locator("img, b").count(), 0);
assert.deepEqual(pageErrors, []);
await browser.close();
console.log("all assertions passed");
