// A server of the legacy era on the official 1.x SDK, whose tools send requests to the client.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { SubscribeRequestSchema, UnsubscribeRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { form, json, question, registerCommon, sampling } from "./asking-tools.mjs";

const capabilities = { resources: { subscribe: true } };
const server = new McpServer({ name: "asking-legacy", version: "1.0" }, { capabilities });
const peer = server.server;

const subscribed = new Set();
peer.setRequestHandler(SubscribeRequestSchema, ({ params }) => {
  subscribed.add(params.uri);
  return {};
});
peer.setRequestHandler(UnsubscribeRequestSchema, ({ params }) => {
  subscribed.delete(params.uri);
  return {};
});
const sendUpdate = peer.sendResourceUpdated.bind(peer);
peer.sendResourceUpdated = (params) => subscribed.has(params.uri) && sendUpdate(params);

let handshake;
server.registerTool("era", {}, ({ _meta }) =>
  json({ handshake, stamp: _meta?.["io.modelcontextprotocol/protocolVersion"] }),
);
server.registerTool("sample", question, async (given) => json(await peer.createMessage(sampling(given.question))));
server.registerTool("elicit", question, async (given) => json(await peer.elicitInput(form(given.question))));
server.registerTool("roots", {}, async () => json(await peer.listRoots()));
server.registerTool("interview", {}, async () => {
  const { content } = await peer.createMessage(sampling("what to ask"));
  return json(await peer.elicitInput(form(content.text)));
});
server.registerTool("primes", { outputSchema: z.object({ primes: z.array(z.number()) }) }, () => ({
  ...json([2, 3, 5]),
  structuredContent: { primes: [2, 3, 5] },
}));
registerCommon(server, ({ _meta, sendNotification }) => ({ _meta, notify: sendNotification }));

const transport = new StdioServerTransport();
transport.onmessage = ({ method, params }) => {
  if (method === "initialize") handshake = params.protocolVersion;
};
await server.connect(transport);
