// Making and changing elements. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const element = make("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Leaves text that is the same alone, so that a selection in it survives.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {unknown} error */
export function complaint(error) {
  return make("pre", { class: "notice bad", role: "alert" }, messageOf(error));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Moves the focus among some elements with two arrow keys, Home and End.
 * @param {HTMLElement} container
 * @param {string} selector
 * @param {string} back
 * @param {string} forward
 */
export function useArrows(container, selector, back = "ArrowUp", forward = "ArrowDown") {
  container.addEventListener("keydown", (event) => {
    if (![back, forward, "Home", "End"].includes(event.key) || event.altKey) return;
    const items = /** @type {HTMLElement[]} */ ([...container.querySelectorAll(selector)]);
    const at = items.findIndex((item) => item === event.target);
    if (at < 0) return;
    event.preventDefault();
    items[{ [back]: at - 1, [forward]: at + 1, Home: 0, End: items.length - 1 }[event.key]]?.focus();
  });
}
