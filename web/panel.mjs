// What opens below a row: the server's tools, log and details, and restarting or stopping it.
import { pathOf, request } from "./api.mjs";
import { button, complaint, fill, make, setText, useArrows } from "./dom.mjs";
import { count, plain, textOr } from "./format.mjs";
import { logView } from "./log.mjs";
import { ToolsView } from "./tools.mjs";

/** @typedef {import("./api.mjs").Server} Server */

/** @param {Server} server */
function factsOf(server) {
  const { catalog, last_failure: failure } = server;
  const info = catalog?.server_info;
  return [
    ["Last failure", failure?.error],
    ["Kind", failure?.kind],
    ["Stage", failure?.stage],
    ["Calls itself", `${textOr(info?.name)} ${textOr(info?.version)}`.trim()],
    ["Protocol", catalog?.protocol_version],
    ["Process", server.pid && `${server.pid}${server.copies ? `, one of ${server.copies}` : ""}`],
    ["Starts", count(server.starts)],
    ["Notes", catalog?.notes.join("\n")],
  ].filter(([, value]) => value);
}

export class Panel {
  #name;
  #onChanged;
  #closing = new AbortController();
  #leavingTab = new AbortController();
  #tools;
  #details = make("dl", { class: "details" });
  #facts = "";
  #view = make("div", { role: "tabpanel" });
  #progress = make("span", { class: "quiet", role: "status" });
  #refusal = make("div");
  #tabs = ["Tools", "Log", "Details"].map((name) => button(name, () => this.#show(name)));
  #orders = [
    button("Restart", () => this.#order("restart", "Restarting…", "Restarted")),
    button("Stop", () => this.#order("stop", "Stopping…", "Stopped")),
  ];

  /**
   * @param {Server} server
   * @param {string} tab
   * @param {() => void} onChanged
   */
  constructor(server, tab, onChanged) {
    this.#name = server.name;
    this.#onChanged = onChanged;
    this.#tools = new ToolsView(server.name, this.#closing.signal, onChanged);
    for (const element of this.#tabs) element.role = "tab";
    const tabs = make("div", { role: "tablist", "aria-label": server.name }, ...this.#tabs);
    useArrows(tabs, "button", "ArrowLeft", "ArrowRight");
    const bar = make("div", { class: "bar" }, tabs, this.#progress, ...this.#orders);
    this.element = make("tr", { class: "panel" }, make("td", { colspan: "9" }, bar, this.#refusal, this.#view));
    this.update(server);
    this.#show(tab);
  }

  /** @param {Server} server */
  update(server) {
    for (const order of this.#orders) order.disabled = server.state === "disabled" || server.state === "broken";
    this.#tools.update(server);
    const facts = factsOf(server);
    if (String(facts) === this.#facts) return;
    this.#facts = String(facts);
    fill(
      this.#details,
      ...facts.flatMap(([name, value]) => [
        make("dt", {}, String(name)),
        make("dd", {}, name === "Last failure" ? make("pre", { class: "notice bad" }, String(value)) : plain(String(value))),
      ]),
    );
  }

  close() {
    this.#closing.abort();
    this.#leavingTab.abort();
    this.element.remove();
  }

  /** @param {string} name */
  #show(name) {
    this.#leavingTab.abort();
    this.#leavingTab = new AbortController();
    for (const tab of this.#tabs) {
      tab.ariaSelected = String(tab.textContent === name);
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    this.#view.ariaLabel = name;
    if (name === "Log") fill(this.#view, logView(this.#name, this.#leavingTab.signal));
    else fill(this.#view, name === "Tools" ? this.#tools.element : this.#details);
  }

  /**
   * @param {string} verb
   * @param {string} during
   * @param {string} after
   */
  async #order(verb, during, after) {
    setText(this.#progress, during);
    fill(this.#refusal);
    try {
      await request(pathOf(this.#name, verb), { method: "POST" });
      setText(this.#progress, after);
    } catch (error) {
      setText(this.#progress, "");
      fill(this.#refusal, complaint(error));
    }
    this.#onChanged();
  }
}
