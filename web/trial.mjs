// Trying one tool: its form, the call, and what came back.
import { request } from "./api.mjs";
import { button, complaint, fill, make, setText } from "./dom.mjs";
import { fieldsFor, jsonBox } from "./form.mjs";
import { duration, plain, shortened, textOr } from "./format.mjs";

const mostBlocks = 100;

/**
 * Keeps a number's own digits, where the browser can.
 * @param {string} _
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function exactly(_, value, context) {
  return typeof value === "number" && context?.source ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
}

/** @param {unknown} value */
const asJson = (value) => make("pre", {}, shortened(JSON.stringify(value, null, 2)));

/**
 * @param {string} summary
 * @param {Node} content
 */
const folded = (summary, content, open = false) => make("details", { open }, make("summary", {}, summary), content);

/**
 * Nothing that a server names is fetched or linked: only bytes in the result itself are shown.
 * @param {any} block
 */
function drawBlock(block) {
  const part = block?.type === "resource" ? block.resource : block;
  const [, kind] = /^(image|audio)\/[\w.+-]+$/.exec(textOr(part?.mimeType)) ?? [];
  const data = textOr(part?.data ?? part?.blob);
  const caption = textOr(part?.uri) && make("figcaption", {}, plain(part.uri));
  if (kind && data) {
    const src = `data:${part.mimeType};base64,${data}`;
    const media = kind === "image" ? make("img", { src, alt: "The tool's image" }) : make("audio", { src, controls: true });
    return make("figure", {}, caption, media);
  }
  return typeof part?.text === "string" ? make("figure", {}, caption, make("pre", {}, shortened(part.text))) : asJson(block);
}

/** @param {any} result */
function drawResult(result) {
  const blocks = Array.isArray(result.content) ? result.content : [];
  return [
    ...blocks.slice(0, mostBlocks).map(drawBlock),
    blocks.length > mostBlocks && make("p", { class: "quiet" }, `${blocks.length - mostBlocks} more blocks`),
    result.structuredContent !== undefined && folded("Structured content", asJson(result.structuredContent), blocks.length === 0),
  ];
}

/** @param {any} annotations */
function badgeFor(annotations) {
  if (annotations?.readOnlyHint) return make("small", { class: "badge" }, "read-only");
  return annotations?.destructiveHint === true && make("small", { class: "badge bad" }, "destructive");
}

/**
 * @param {import("./api.mjs").Tool} tool
 * @param {AbortSignal} closing
 * @param {() => void} onCalled
 */
export function trialOf({ tool, definition }, closing, onCalled) {
  const fields = fieldsFor(definition.inputSchema);
  const json = jsonBox("{ … }");
  json.element.ariaLabel = "Arguments as JSON";
  let editor = fields;
  /** @type {AbortController | undefined} */
  let call;

  const run = make("button", { class: "primary", title: "Ctrl+Enter" }, "Call");
  const cancel = button("Cancel", () => {
    call?.abort();
    run.focus();
  });
  cancel.hidden = true;
  const toggle = button("Edit as JSON", () => {
    const next = editor === fields ? json : fields;
    if (next === json) json.element.value = fields.read() ?? "";
    json.element.setCustomValidity("");
    editor.element.replaceWith(next.element);
    editor = next;
    setText(toggle, next === json ? "Back to the form" : "Edit as JSON");
  });
  const outcome = make("span", { class: "quiet", role: "status" });
  const result = make("div", { class: "result" });
  const form = make("form", {}, editor.element, make("div", { class: "line" }, run, cancel, outcome, toggle));

  /** @param {AbortSignal} signal */
  async function send(signal) {
    const began = performance.now();
    const response = await request(`tools/${tool}?raw`, { method: "POST", body: editor.read() ?? "{}", signal });
    const answer = JSON.parse(await response.text(), exactly);
    const hasFailed = !answer.result || answer.result.isError === true;
    setText(outcome, `${hasFailed ? "Failed" : "Done"} in ${duration(1000 * Math.ceil(performance.now() - began))}`);
    result.classList.toggle("bad", hasFailed);
    fill(result, ...(answer.result ? drawResult(answer.result) : [complaint(answer.error)]));
  }

  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (call) return;
    call = new AbortController();
    cancel.hidden = false;
    setText(outcome, "Calling…");
    fill(result);
    try {
      await send(AbortSignal.any([closing, call.signal]));
    } catch (error) {
      setText(outcome, call.signal.aborted ? "Cancelled. It may have run." : "Failed");
      if (!call.signal.aborted) fill(result, complaint(error));
    }
    call = undefined;
    cancel.hidden = true;
    onCalled();
  });

  const description = plain(shortened(textOr(definition.description), 5000));
  const heading = make("h2", {}, make("code", {}, plain(definition.name)), badgeFor(definition.annotations));
  const about = description !== "" && make("p", { class: "about" }, description);
  return make("section", {}, make("div", {}, heading, about, form, folded("Definition", asJson(definition))), result);
}
