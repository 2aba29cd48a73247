// A server of the modern era on the official SDK. Its argument is what it does with a client of the
// legacy era: "serve" or "reject".
import "../node20.mjs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { registerWaiting, text } from "./modern-tools.mjs";

function build() {
  const server = new McpServer({ name: "modern", version: "1.0" });
  server.registerTool(
    "add",
    {
      description: "Adds two numbers",
      inputSchema: z.object({ a: z.number(), b: z.number() }),
      outputSchema: z.object({ sum: z.number() }),
      annotations: { readOnlyHint: true },
    },
    ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }),
  );
  server.registerTool("grow", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    server.registerTool(name, {}, () => text(`I am ${name}`));
    return text("grown");
  });
  registerWaiting(server);
  return server;
}

serveStdio(build, { legacy: process.argv[2] });
