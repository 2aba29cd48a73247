// A server of the modern era alone, on the official SDK, over HTTP. Given a key and a certificate it
// speaks HTTP/2 over TLS.
import "../node20.mjs";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import { Readable } from "node:stream";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { registerWaiting, text } from "./modern-tools.mjs";

const grown = [];
let httpVersion = "";

function build() {
  const server = new McpServer({ name: "modern", version: "1.0" });
  const region = z.string().meta({ "x-mcp-header": "Region" });
  server.registerTool("where", { inputSchema: z.object({ region }) }, (given) =>
    text(`${given.region} over HTTP/${httpVersion}`),
  );
  server.registerTool("grow", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    grown.push(name);
    handler.notify.toolsChanged();
    return text("grown");
  });
  registerWaiting(server);
  for (const name of grown) server.registerTool(name, {}, () => text(`I am ${name}`));
  return server;
}

const handler = createMcpHandler(build, { legacy: "reject" });

async function serve(request, response) {
  httpVersion = request.httpVersion;
  const gone = new AbortController();
  response.on("close", () => response.writableEnded || gone.abort());
  const answer = await handler.fetch(
    new globalThis.Request(`http://127.0.0.1${request.url}`, {
      method: request.method,
      headers: Object.entries(request.headers).filter(([name]) => !name.startsWith(":")),
      body: request.method === "POST" ? Readable.toWeb(request) : undefined,
      duplex: "half",
      signal: gone.signal,
    }),
  );
  answer.headers.delete("connection");
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  for await (const piece of answer.body ?? []) response.write(piece);
  response.end();
}

const [key, cert] = process.argv.slice(2).map((file) => readFileSync(file));
const server = key ? http2.createSecureServer({ key, cert }) : http.createServer();
server.on("request", (request, response) => serve(request, response).catch(() => response.end()));
server.listen(0, "127.0.0.1");
