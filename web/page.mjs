// The page as a whole: asking for the key, and keeping the table up to date while it is in view.
import { Refusal, hasKey, request, setKey } from "./api.mjs";
import { messageOf, setText, useArrows } from "./dom.mjs";
import { bytes, count, counted } from "./format.mjs";
import { Row } from "./row.mjs";

/** @typedef {import("./api.mjs").Server} Server */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const table = byId("servers");
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const keyField = /** @type {HTMLInputElement} */ (byId("key"));

/** @type {Map<string, Row>} */
let rows = new Map();
let interval = 1000;
let timer = 0;
let polling = new AbortController();

async function poll() {
  clearTimeout(timer);
  polling.abort();
  if (document.hidden) return;
  const { signal } = (polling = new AbortController());
  try {
    const response = await request("api/servers", { signal: AbortSignal.any([signal, AbortSignal.timeout(30_000)]) });
    show(await response.json());
    showTrouble("");
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Refusal && error.status === 401) return askForKey();
    // Each poll counts against a key's rate, and must leave some of it for calls.
    if (error instanceof Refusal && error.status === 429) interval = Math.min(4 * interval, 60_000);
    showTrouble(error instanceof Refusal ? messageOf(error) : "mcpkeep does not answer. Trying again…");
  }
  timer = setTimeout(poll, interval);
}

/** @param {string} message */
function showTrouble(message) {
  setText(byId("trouble"), message);
  byId("trouble").hidden = message === "";
  table.classList.toggle("stale", message !== "");
}

/** @param {boolean} isAsking */
function showLogin(isAsking) {
  byId("login").hidden = !isAsking;
  table.hidden = filter.hidden = isAsking;
  byId("forget").hidden = !hasKey();
}

function askForKey() {
  setText(byId("refused"), hasKey() ? "That key was refused." : "");
  setKey("");
  show([]);
  showTrouble("");
  showLogin(true);
  setText(byId("summary"), "");
  byId("none").hidden = true;
  keyField.focus();
}

/** @param {Server[]} servers */
function show(servers) {
  showLogin(false);
  const before = rows;
  rows = new Map(servers.map(({ name }) => [name, before.get(name) ?? new Row(name, closeAll, poll)]));
  for (const [name, row] of before) if (!rows.has(name)) row.remove();
  // A row that is moved loses the focus, so only those that are out of place are.
  let previous = table.firstElementChild;
  for (const server of servers) {
    const row = /** @type {Row} */ (rows.get(server.name));
    row.update(server);
    if (previous?.nextElementSibling !== row.element) previous?.after(row.element);
    previous = row.element;
  }
  setText(byId("summary"), summary(servers));
  applyFilter();
}

// One panel at a time: each log takes one of the six connections that a browser allows.
function closeAll() {
  for (const row of rows.values()) row.close();
}

/** @param {Server[]} servers */
function summary(servers) {
  /** @param {(server: Server) => number | boolean | undefined} figure */
  const sum = (figure) => servers.reduce((total, server) => total + Number(figure(server) ?? 0), 0);
  const failing = sum(({ state }) => state === "backing_off" || state === "broken");
  const tools = sum(({ catalog }) => catalog?.tools);
  const memory = sum((server) => server.memory_bytes);
  return [
    `${count(sum(({ state }) => state === "running"))} of ${counted(servers.length, "server")} running`,
    failing && `${count(failing)} failing`,
    tools && counted(tools, "tool"),
    memory && bytes(memory),
  ]
    .filter(Boolean)
    .join(" · ");
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const row of rows.values()) {
    row.element.hidden = !words.every((word) => row.searchText.includes(word));
    shown += Number(!row.element.hidden);
  }
  byId("none").hidden = shown > 0;
  setText(byId("none"), rows.size > 0 ? "No server has that name or state." : "There are no servers.");
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey(keyField.value.trim());
  keyField.value = "";
  poll();
});
byId("forget").addEventListener("click", () => {
  setKey("");
  poll();
});
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  [...rows.values()].find((row) => !row.element.hidden)?.focus();
});
useArrows(table, "tbody:not([hidden]) .opener");
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || /** @type {Element} */ (event.target).matches("input, textarea, select")) return;
  event.preventDefault();
  filter.focus();
});
document.addEventListener("visibilitychange", poll);
poll();
