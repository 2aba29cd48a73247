// One server in the table, and the panel that opens below it.
import { fill, make, setText } from "./dom.mjs";
import { bytes, count, duration, plain } from "./format.mjs";
import { Panel } from "./panel.mjs";

/** @typedef {import("./api.mjs").Server} Server */

/**
 * A bar for each call, the newest on the right. The scale is the square root of the share of the
 * slowest, so that one call which waited for a start does not flatten the others.
 * @param {number[]} latencies
 */
function plot(latencies) {
  const sorted = latencies.toSorted((a, b) => a - b);
  const median = duration(sorted[sorted.length >> 1]);
  const slowest = Math.max(1, ...latencies);
  const bars = latencies.map((latency, i) => {
    const height = 1 + 15 * Math.sqrt(latency / slowest);
    return `M${2 * (60 - latencies.length + i)} 16h1.4v-${height.toFixed(1)}h-1.4z`;
  });
  const label = `Median ${median}, slowest ${duration(slowest)}, of the last ${latencies.length}`;
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 120 16");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", label);
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", bars.join(""));
  return make("span", { class: "plot", title: label }, svg, make("span", {}, median));
}

/**
 * What happened, without the name that the row has already, and the server's last line.
 * @param {string} error
 */
function gist(error) {
  const [first, ...more] = error.trim().split("\n");
  const what = first.replace(/^Server ".*?" (.)/, (_, letter) => letter.toUpperCase());
  return [make("span", {}, what), more.length > 1 && make("samp", {}, more.at(-1))];
}

export class Row {
  searchText = "";
  /** @type {Server | undefined} */
  #server;
  /** @type {Panel | undefined} */
  #panel;
  #opener;
  #onChanged;
  #cells = {
    state: make("td", { class: "state" }),
    tools: make("td", { class: "tools number", "data-label": "Tools" }),
    clients: make("td", { class: "clients number", "data-label": "Clients" }),
    memory: make("td", { class: "memory number" }),
    calls: make("td", { class: "calls number", "data-label": "Calls" }),
    failed: make("td", { class: "failed number", "data-label": "Failed" }),
    latency: make("td", { class: "latency" }),
    failure: make("td", { class: "failure" }),
  };

  /**
   * @param {string} name
   * @param {() => void} beforeOpening
   * @param {() => void} onChanged
   */
  constructor(name, beforeOpening, onChanged) {
    this.#onChanged = onChanged;
    this.#opener = make("button", { type: "button", class: "opener", "aria-expanded": "false", title: name }, plain(name));
    const line = make("tr", { class: "server" }, make("th", { class: "name", scope: "row" }, this.#opener), ...Object.values(this.#cells));
    this.element = make("tbody", {}, line);

    line.addEventListener("click", (event) => {
      if (event.target !== this.#opener && getSelection()?.type === "Range") return;
      const wasOpen = this.#panel !== undefined;
      beforeOpening();
      if (!wasOpen) this.#open(this.#cells.failure.contains(/** @type {Node} */ (event.target)));
      this.focus();
    });
    this.element.addEventListener("keydown", (event) => {
      // In a field it clears a search or closes a list, and must not cost what has been typed.
      if (event.key !== "Escape" || /** @type {Element} */ (event.target).matches("input, textarea, select")) return;
      this.close();
      this.focus();
    });
  }

  /** @param {Server} server */
  update(server) {
    const cells = this.#cells;
    const { state, last_failure: failure, latencies_us: latencies } = server;
    const stateText = state.replace("_", " ");
    const wait = state === "backing_off" && `${Math.ceil((failure?.retry_after_ms ?? 0) / 1000)} s`;
    const detail = wait || (server.open_calls > 0 && `${count(server.open_calls)} open`) || (server.copies && `×${server.copies}`);
    this.searchText = `${server.name} ${stateText}`.toLowerCase();
    if (this.element.dataset.state !== state) this.element.dataset.state = state;
    setText(cells.state, detail ? `${stateText} · ${detail}` : stateText);
    setText(cells.tools, server.catalog ? count(server.catalog.tools) : "");
    setText(cells.clients, server.clients ? count(server.clients) : "");
    setText(cells.memory, server.memory_bytes ? bytes(server.memory_bytes) : "");
    setText(cells.calls, server.calls ? count(server.calls) : "");
    setText(cells.failed, server.failed_calls ? count(server.failed_calls) : "");
    if (String(latencies) !== String(this.#server?.latencies_us)) fill(cells.latency, latencies.length > 0 && plot(latencies));
    if (failure?.error !== this.#server?.last_failure?.error) fill(cells.failure, ...(failure ? gist(failure.error) : []));
    this.#server = server;
    this.#panel?.update(server);
  }

  focus() {
    this.#opener.focus();
  }

  close() {
    this.#panel?.close();
    this.#panel = undefined;
    this.#opener.setAttribute("aria-expanded", "false");
  }

  remove() {
    this.close();
    this.element.remove();
  }

  /** @param {boolean} wantsFailure */
  #open(wantsFailure) {
    if (!this.#server) return;
    const { state, last_failure: failure } = this.#server;
    const isFailure = failure !== undefined && (wantsFailure || state === "backing_off" || state === "broken");
    this.#panel = new Panel(this.#server, isFailure || state === "disabled" ? "Details" : "Tools", this.#onChanged);
    this.#opener.setAttribute("aria-expanded", "true");
    this.element.append(this.#panel.element);
  }
}
