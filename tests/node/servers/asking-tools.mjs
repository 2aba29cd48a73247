// The tools that asking-legacy.mjs and asking-modern.mjs have in common.
import { z } from "zod";

const NOTE = "note://today";

const text = (value) => ({ content: [{ type: "text", text: value }] });
export const json = (value) => text(JSON.stringify(value));

export const sampling = (question) => ({
  messages: [{ role: "user", content: { type: "text", text: question } }],
  maxTokens: 17,
});

export const form = (message) => ({
  mode: "form",
  message,
  requestedSchema: { type: "object", properties: { seats: { type: "integer" } }, required: ["seats"] },
});

export const question = { inputSchema: z.object({ question: z.string() }) };

// `request` gives the `_meta` and `notify` of a call, which each SDK keeps in a place of its own.
export function registerCommon(server, request) {
  let note = "empty";
  server.registerResource("note", NOTE, {}, () => ({ contents: [{ uri: NOTE, text: note }] }));
  server.registerTool("write", { inputSchema: z.object({ words: z.string() }) }, async ({ words }) => {
    note = words;
    await server.server.sendResourceUpdated({ uri: NOTE });
    return text("written");
  });

  // The clients drop progress that they read together with the result, so `work` lasts until `finish`.
  let finish;
  server.registerTool("work", {}, async (context) => {
    const { _meta, notify } = request(context);
    const finished = new Promise((resolve) => (finish = resolve));
    for (const progress of [1, 2]) {
      const params = { progressToken: _meta.progressToken, progress, total: 2, message: `step ${progress}` };
      await notify({ method: "notifications/progress", params });
    }
    await finished;
    return text("worked");
  });
  server.registerTool("finish", {}, () => {
    finish();
    return text("finished");
  });

  server.registerTool("grow", {}, () => {
    server.registerTool("sprout", {}, () => text("sprouted"));
    return text("grown");
  });
}
