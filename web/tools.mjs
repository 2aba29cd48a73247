// A server's tools: a list to search, and beside it the one that is chosen.
import { pathOf, request } from "./api.mjs";
import { button, complaint, fill, make, setText, useArrows } from "./dom.mjs";
import { count, counted, plain, textOr } from "./format.mjs";
import { trialOf } from "./trial.mjs";

/** @typedef {import("./api.mjs").Tool} Tool */

const mostListed = 200;

export class ToolsView {
  element = make("div", { class: "tools-view" });
  #server;
  #signal;
  #onChanged;
  /** @type {string | undefined} What the list was fetched for. */
  #version;
  /** @type {{tool: Tool, name: string, text: string}[]} */
  #tools = [];
  #chosen = "";
  #isStarting = false;
  #search = make("input", { type: "search", "aria-label": "Search tools", autocomplete: "off", spellcheck: "false" });
  #list = make("div", { class: "list" });
  #rest = make("p", { class: "quiet", role: "status" });
  #finder = make("div", { class: "finder" }, this.#search, this.#list, this.#rest);
  #trial = make("div", { class: "trial" }, make("p", { class: "empty" }, "Choose a tool to try it."));

  /**
   * @param {string} server
   * @param {AbortSignal} signal
   * @param {() => void} onChanged
   */
  constructor(server, signal, onChanged) {
    this.#server = server;
    this.#signal = signal;
    this.#onChanged = onChanged;
    useArrows(this.#list, "button");
    this.#search.addEventListener("input", () => this.#drawList());
    this.#search.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.#list.querySelector("button")?.[event.key === "Enter" ? "click" : "focus"]();
    });
  }

  /** @param {import("./api.mjs").Server} server */
  update({ catalog, starts, state }) {
    const version = catalog ? `${catalog.tools} ${starts}` : String(state === "disabled" || state === "broken");
    if (version === this.#version || this.#isStarting) return;
    this.#version = version;
    this.#load("tools");
  }

  /** @param {string} path */
  async #load(path) {
    try {
      const response = await request(pathOf(this.#server, path), { signal: this.#signal });
      const { tools } = await response.json();
      if (tools) this.#take(tools);
      else this.#offerStart();
    } catch (error) {
      this.#offerStart(error);
    }
  }

  /** @param {unknown} [error] */
  #offerStart(error) {
    const start = button("Start it and list its tools", async () => {
      if (this.#isStarting) return;
      this.#isStarting = true;
      setText(start, "Starting…");
      await this.#load("tools?start");
      this.#isStarting = false;
      if (document.activeElement === document.body) /** @type {HTMLElement | null} */ (this.element.querySelector("input, button"))?.focus();
      this.#onChanged();
    });
    const why = error ? complaint(error) : make("p", {}, "Its tools are not known until it has run once.");
    fill(this.element, make("div", { class: "empty" }, why, start));
  }

  /** @param {Tool[]} tools */
  #take(tools) {
    this.#tools = tools.map((tool) => {
      const { name, title, description } = tool.definition;
      return { tool, name: name.toLowerCase(), text: `${name} ${textOr(title)} ${textOr(description)}`.toLowerCase() };
    });
    this.#search.placeholder = `Search ${counted(tools.length, "tool")}`;
    this.#drawList();
    if (!this.#finder.parentNode) fill(this.element, this.#finder, this.#trial);
  }

  // Those with the words in their names come first.
  #drawList() {
    const words = this.#search.value.toLowerCase().split(/\s+/);
    /** @param {string} text */
    const fits = (text) => words.every((word) => text.includes(word));
    const found = this.#tools.filter(({ text }) => fits(text)).sort((a, b) => Number(fits(b.name)) - Number(fits(a.name)));
    const focused = /** @type {HTMLButtonElement | null} */ (this.#list.querySelector(":focus"))?.value;
    const items = found.slice(0, mostListed).map(({ tool }) => this.#item(tool));
    fill(this.#list, ...items);
    items.find((item) => item.value === focused)?.focus();
    this.#mark();
    const more = found.length - mostListed;
    setText(this.#rest, more > 0 ? `${count(more)} more: search to find them.` : found.length > 0 ? "" : "No tool matches.");
  }

  /** @param {Tool} tool */
  #item(tool) {
    const item = button("", () => {
      this.#chosen = tool.tool;
      this.#mark();
      fill(this.#trial, trialOf(tool, this.#signal, this.#onChanged));
      /** @type {HTMLElement | null} */ (this.#trial.querySelector("input, textarea, select, button"))?.focus();
    });
    item.value = tool.tool;
    fill(item, make("code", {}, plain(tool.definition.name)), make("span", {}, plain(textOr(tool.definition.description).slice(0, 200))));
    return item;
  }

  // The whole list is one stop for the Tab key.
  #mark() {
    const items = [...this.#list.querySelectorAll("button")];
    const current = items.find((item) => item.value === this.#chosen);
    for (const item of items) {
      item.ariaCurrent = String(item === current);
      item.tabIndex = item === (current ?? items[0]) ? 0 : -1;
    }
  }
}
