// A server of the modern era alone on the official 2.x SDK, whose tools answer `input_required`.
import "../node20.mjs";
import { McpServer, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { form, json, question, registerCommon, sampling } from "./asking-tools.mjs";

function ask({ mcpReq }, request) {
  const answer = mcpReq.inputResponses?.answer;
  return answer ? json(answer) : inputRequired({ inputRequests: { answer: request } });
}

function interview({ mcpReq }) {
  switch (mcpReq.requestState()) {
    case "sampled": {
      const second = inputRequired.elicit(form(mcpReq.inputResponses.first.content.text));
      return inputRequired({ inputRequests: { second }, requestState: "elicited" });
    }
    case "elicited":
      return json(mcpReq.inputResponses.second);
    default: {
      const first = inputRequired.createMessage(sampling("what to ask"));
      return inputRequired({ inputRequests: { first }, requestState: "sampled" });
    }
  }
}

function build() {
  const capabilities = { resources: { subscribe: true } };
  const server = new McpServer({ name: "asking-modern", version: "1.0" }, { capabilities });
  server.registerTool("era", {}, ({ mcpReq }) =>
    json({ stamp: mcpReq.envelope?.["io.modelcontextprotocol/protocolVersion"] }),
  );
  server.registerTool("sample", question, (given, context) =>
    ask(context, inputRequired.createMessage(sampling(given.question))),
  );
  server.registerTool("elicit", question, (given, context) => ask(context, inputRequired.elicit(form(given.question))));
  server.registerTool("roots", {}, (context) => ask(context, inputRequired.listRoots()));
  server.registerTool("interview", {}, interview);
  server.registerTool("primes", { outputSchema: z.array(z.number()) }, () => ({
    ...json([2, 3, 5]),
    structuredContent: [2, 3, 5],
  }));
  registerCommon(server, ({ mcpReq }) => mcpReq);
  return server;
}

serveStdio(build, { legacy: "reject" });
