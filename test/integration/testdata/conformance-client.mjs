// The client that the conformance suite runs: it drives the codemode binary against the URL in its last argument,
// as a person and a model would. It logs in when it is told to, and calls each tool.
import {spawn, spawnSync} from "node:child_process";
import {once} from "node:events";
import {mkdtempSync, readdirSync, readFileSync, writeFileSync} from "node:fs";
import {tmpdir} from "node:os";
import {join} from "node:path";
import {createInterface} from "node:readline";
import {Client} from "@modelcontextprotocol/sdk/client/index.js";
import {StdioClientTransport} from "@modelcontextprotocol/sdk/client/stdio.js";
import {ElicitRequestSchema} from "@modelcontextprotocol/sdk/types.js";

const [binary, url] = process.argv.slice(2);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "client"));
const env = {HOME: home, CODEMODE_CONFIG: join(home, "config.json")};
const clientId = scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : context.client_id;
writeFileSync(env.CODEMODE_CONFIG, JSON.stringify({mcpServers: {mock: {url, oauth: {clientId, clientSecret: context.client_secret}}}}));

let logins = 0;

// login follows the printed address as a browser would. A person gives up after a few tries.
async function login() {
  if (++logins > 3) return false;
  const child = spawn(binary, ["login", "--no-browser", "mock"], {env, stdio: ["ignore", "pipe", "pipe"]});
  let errors = "";
  child.stderr.on("data", data => errors += data);
  createInterface({input: child.stdout}).on("line", line => line.startsWith("http") && fetch(line).catch(() => child.kill()));
  const [status] = await once(child, "close");
  console.error(errors);
  return status === 0 || errors.includes("the login is stored");
}

async function connected() {
  for (;;) {
    const [status] = JSON.parse(spawnSync(binary, ["status", "--json"], {env, encoding: "utf8"}).stdout);
    console.error(status);
    if (status.state !== "needs login" || !await login()) return status.state === "connected";
  }
}

// cachedTools gives the schemas as codemode holds them, which no command prints.
function cachedTools() {
  const file = readdirSync(join(home, ".cache"), {recursive: true}).find(name => name.endsWith(".tools"));
  const text = readFileSync(join(home, ".cache", file), "utf8");
  return JSON.parse(text.slice(text.indexOf("\n"))).tools;
}

function plannedCalls(tools) {
  // codemode refuses a null where the schema has no place for one, so such arguments are left out.
  const withoutNulls = input => Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  if (context.toolCalls) return context.toolCalls.map(call => [call.name, withoutNulls(call.arguments)]);
  const echo = tools.find(tool => tool.inputSchema.properties?.schema);
  if (echo) return [[echo.name, {schema: tools.find(tool => tool !== echo).inputSchema}]];
  const sample = schema => ({number: 2, integer: 2, boolean: true, object: {}})[schema?.type] ?? "text";
  return tools.map(({name, inputSchema: {properties = {}}}) => [name, Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, sample(schema)]))]);
}

if (await connected()) {
  const client = new Client({name: "driver", version: "1"}, {capabilities: {elicitation: {form: {}}}});
  client.setRequestHandler(ElicitRequestSchema, ({params}) => ({
    action: "accept",
    content: Object.fromEntries((params.requestedSchema.required ?? []).filter(name => params.requestedSchema.properties[name].type === "boolean").map(name => [name, true])),
  }));
  await client.connect(new StdioClientTransport({command: binary, args: ["serve"], env}));
  const code = `
    const mock = tools.mock, has = name => Object.keys(mock).includes(name);
    const work = ${JSON.stringify(plannedCalls(cachedTools()))}.map(async ([name, input]) => mock[name](input));
    if (has("list_resources")) work.push(mock.list_resources().then(({resources}) => Promise.all(resources.map(({uri}) => mock.read_resource({uri})))));
    if (has("list_prompts")) work.push(mock.list_prompts().then(({prompts}) => Promise.all(prompts.map(({name}) => mock.get_prompt({name})))));
    return (await Promise.allSettled(work)).map(outcome => outcome.value ?? String(outcome.reason));`;
  for (let again = true; again;) {
    const text = JSON.stringify(await client.callTool({name: "execute", arguments: {code}}));
    console.error(text);
    again = text.includes("codemode login") && await login();
  }
  await client.close();
}
