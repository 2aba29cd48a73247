// The tools that modern.mjs and modern-http.mjs have in common.
export const text = (value) => ({ content: [{ type: "text", text: value }] });

let waiting = 0;
let cancelled = 0;

// `wait` lasts until it is cancelled, and `count` tells how often that has happened in this process.
export function registerWaiting(server) {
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
}
