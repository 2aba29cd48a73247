// Three official clients at once, each with its own `mcpkeep stdio` and its own terminal. For each line
// on stdin they all call server-everything and server-filesystem, and one line of JSON says what they saw.
// The arguments are the options for a stdio transport, as JSON, and a file to read.
import "../node20.mjs";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const plan = JSON.parse(process.argv[2]);
const identity = { name: "editor", version: "1.0" };
const inTerminal = (name) => ({ ...plan, env: { ...plan.env, TERM: name, CLAUDE_CODE_SESSION_ID: name } });
const editors = [
  [new FirstClient(identity), new FirstTransport(inTerminal("a"))],
  [new Client(identity), new StdioClientTransport(inTerminal("b"))],
  [new Client(identity, { versionNegotiation: { mode: "auto" } }), new StdioClientTransport(inTerminal("c"))],
];
const each = (action) => Promise.all(editors.map(([client, transport]) => action(client, transport)));

const troubles = [];
await each(async (client, transport) => {
  await client.connect(transport);
  client.onerror = (error) => troubles.push(String(error));
  client.onclose = () => troubles.push("closed");
  await client.listTools();
});

const said = async (client, name, given) => (await client.callTool({ name, arguments: given })).content[0].text;
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
while (!(await lines.next()).done) {
  const sums = await each((client) => said(client, "all_get-sum", { a: 2, b: 3 }));
  const notes = await each((client) => said(client, "files_read_text_file", { path: process.argv[3] }));
  console.log(JSON.stringify({ sums, notes, troubles }));
}
await each((client) => client.close());
