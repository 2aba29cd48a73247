// For `node --import`: the conformance suite imports `globSync` of Node 22, for a command that the
// tests do not run. This lets it load on an older Node.
import fs from "node:fs";
import module from "node:module";

const program = (text) => `data:text/javascript,${encodeURIComponent(text)}`;
const withGlob = program(`
  export * from "node:fs";
  export { default } from "node:fs";
  export function globSync() { throw new Error("fs.globSync needs Node 22"); }`);
const hooks = program(`
  export const resolve = (name, context, next) => next(name === "fs" ? "${withGlob}" : name, context);`);

if (!fs.globSync) module.register(hooks);
