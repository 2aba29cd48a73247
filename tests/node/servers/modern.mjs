// A server of the modern era on the official SDK. Its argument is what it does with a client of the
// legacy era: "serve" or "reject".
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });

let waiting = 0;
let cancelled = 0;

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
  server.registerTool("wait", {}, (context) => {
    waiting += 1;
    return new Promise((resolve) => {
      context.mcpReq.signal.addEventListener("abort", () => {
        cancelled += 1;
        resolve(text("cancelled"));
      });
    });
  });
  server.registerTool("count", {}, () => text(`${waiting} waited, ${cancelled} cancelled`));
  return server;
}

serveStdio(build, { legacy: process.argv[2] });
