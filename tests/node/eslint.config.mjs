import js from "@eslint/js";

const globals = ["AbortController", "Buffer", "URL", "clearTimeout", "console", "fetch", "process", "setTimeout"];

export default [
  js.configs.recommended,
  { languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) } },
];
