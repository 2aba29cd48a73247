// Gives Node 18, which Debian 12 has, the few things of Node 20 that the official packages use.
import { File } from "node:buffer";
import { webcrypto } from "node:crypto";

globalThis.crypto ??= webcrypto;
globalThis.File ??= File;

for (const [name, inPlace] of Object.entries({ toReversed: "reverse", toSorted: "sort" })) {
  if (name in Array.prototype) continue;
  Object.defineProperty(Array.prototype, name, {
    value(...given) {
      return [...this][inPlace](...given);
    },
  });
}
