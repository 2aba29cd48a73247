// The system's Chromium, driven by playwright-core.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launch(...flags) {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("There is no chromium on PATH: run scripts/install test.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}
