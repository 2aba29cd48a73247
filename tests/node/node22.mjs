// For `node --import`: gives Node 18 and 20 the few things of Node 22 that the official packages use.
import { File } from "node:buffer";
import { webcrypto } from "node:crypto";
import fs from "node:fs";
import module from "node:module";

globalThis.crypto ??= webcrypto;
globalThis.File ??= File;

// The conformance suite imports it, for a command that the tests do not run.
if (!fs.globSync) {
  const program = (text) => `data:text/javascript,${encodeURIComponent(text)}`;
  const withGlob = program(`
    export * from "node:fs";
    export { default } from "node:fs";
    export function globSync() { throw new Error("fs.globSync needs Node 22"); }`);
  module.register(program(`
    export const resolve = (name, context, next) => next(name === "fs" ? ${JSON.stringify(withGlob)} : name, context);`));
}
