// Does as an editor does with a config file: starts each of its servers with the official client, lists
// the tools and makes one call. Its arguments are the file and, as JSON, the call for each server.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { mcpServers } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const calls = JSON.parse(process.argv[3]);
const expand = (text) => text.replace(/\$\{env:(\w+)\}/g, (_, name) => process.env[name]);

const seen = {};
for (const [name, { command, args = [], env = {}, cwd }] of Object.entries(mcpServers)) {
  const client = new Client({ name: "editor", version: "1.0" });
  await client.connect(new StdioClientTransport({ command, args: args.map(expand), env: { ...process.env, ...env }, cwd }));
  seen[name] = {
    server: client.getServerVersion(),
    tools: (await client.listTools()).tools,
    result: await client.callTool(calls[name]),
  };
  await client.close();
}
console.log(JSON.stringify(seen));
