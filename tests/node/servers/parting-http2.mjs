// A modern server on HTTP/2, whose tools repeat a text or say on which connection they were called.
// When a file `frames` appears, it does to the last connection what that names, and removes the file.
import { existsSync, readFileSync, rmSync } from "node:fs";
import http2 from "node:http2";
import { json } from "node:stream/consumers";
import { setImmediate, setTimeout } from "node:timers/promises";

const [key, cert] = process.argv.slice(2).map((file) => readFileSync(file));
const server = http2.createSecureServer({ key, cert });
const sessions = [];
let socket;
server.on("secureConnection", (opened) => (socket = opened));
server.on("session", (session) => sessions.push(session.on("error", () => {})));

const tool = (name) => ({ name, inputSchema: { type: "object" } });

server.on("request", async (request, response) => {
  const { id, method, params } = await json(request);
  const number = String(sessions.indexOf(request.stream.session) + 1);
  const result = {
    "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
    "tools/list": { tools: ["echo", "connection"].map(tool) },
    "tools/call": { content: [{ type: "text", text: params.arguments?.text ?? number }] },
  }[method];
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
server.listen(0, "127.0.0.1");

const actions = {
  ping: () => sessions.at(-1).ping(() => {}),
  goaway: () => sessions.at(-1).goaway(),
  close: () => new Promise((resolve) => socket.end(resolve)),
};
while (!existsSync("frames")) await setTimeout(10);
for (const name of readFileSync("frames", "utf8").split(" ")) {
  await actions[name]();
  // Frames leave in a later turn of the loop.
  await setImmediate();
  await setImmediate();
}
rmSync("frames");
