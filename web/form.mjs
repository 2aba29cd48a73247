// Fields for a JSON Schema. They give JSON as text, so a number reaches the tool as it was typed.
// What has no field of its own kind is typed as JSON. The server, not the form, judges the values.
import { make, messageOf } from "./dom.mjs";
import { plain, shortened, textOr } from "./format.mjs";

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => string | undefined} read Undefined if it is left empty.
 */

// Schemas can refer to themselves, or fan out without end.
const deepest = 3;
const mostFields = 200;

let lastId = 0;

/** @param {any} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * Follows references, and reads "this or null" as "this".
 * @param {any} schema
 * @param {any} root
 */
function simplified(schema, root) {
  for (let steps = 0; isObject(schema) && steps < 16; ++steps) {
    const { $ref, anyOf, oneOf, allOf, ...rest } = schema;
    const choices = [anyOf ?? oneOf ?? allOf ?? []].flat().filter((choice) => choice?.type !== "null");
    if (typeof $ref === "string" && /^#(\/|$)/.test($ref)) {
      const path = $ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
      schema = { ...path.reduce((value, step) => value?.[step], root), ...rest };
    } else if (choices.length === 1) {
      schema = { ...choices[0], ...rest, properties: { ...choices[0]?.properties, ...rest.properties } };
    } else if (choices.length > 1 && choices.every((choice) => choice?.const !== undefined)) {
      return { ...rest, enum: choices.map((choice) => choice.const) };
    } else {
      const types = [schema.type].flat().filter((type) => typeof type === "string" && type !== "null");
      return { ...schema, type: types.length === 1 ? types[0] : undefined };
    }
  }
  return {};
}

/** @param {unknown} value */
const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {string} placeholder */
export function jsonBox(placeholder) {
  const element = make("textarea", { class: "json", rows: "2", placeholder, spellcheck: "false" });
  const read = () => element.value.trim() || undefined;
  element.addEventListener("input", () => {
    try {
      JSON.parse(read() ?? "null");
      element.setCustomValidity("");
    } catch (error) {
      element.setCustomValidity(`This must be JSON: ${messageOf(error)}`);
    }
  });
  return { element, read };
}

/**
 * @param {any} schema
 * @returns {Field & {element: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}}
 */
function controlFor(schema) {
  const fallback = schema.default === undefined || schema.default === null ? "" : shown(schema.default);
  const values = Array.isArray(schema.enum) ? schema.enum.slice(0, 1000) : schema.type === "boolean" && [true, false];
  if (values) {
    const options = values.map((/** @type {unknown} */ value) => make("option", { value: JSON.stringify(value) }, shown(value)));
    const element = make("select", {}, make("option", { value: "" }, fallback && `${fallback} (default)`), ...options);
    return { element, read: () => element.value || undefined };
  }
  if (schema.type === "string") {
    const element = make("textarea", { rows: "1", placeholder: fallback, spellcheck: "false" });
    return { element, read: () => (element.value === "" ? undefined : JSON.stringify(element.value)) };
  }
  if (schema.type === "integer" || schema.type === "number") {
    const isWhole = schema.type === "integer";
    const pattern = String.raw`\s*-?(0|[1-9]\d*)${isWhole ? "" : String.raw`(\.\d+)?([eE][+\-]?\d+)?`}\s*`;
    const element = make("input", { pattern, title: isWhole ? "A whole number" : "A number", placeholder: fallback, autocomplete: "off" });
    return { element, read: () => element.value.trim() || undefined };
  }
  const sample = schema.type === "object" ? "{ … }" : schema.items?.type === "string" ? '["…", "…"]' : "[ … ]";
  return jsonBox(fallback || (schema.type ? sample : "JSON"));
}

/**
 * @param {any} root
 * @returns {Field}
 */
export function fieldsFor(root) {
  let fields = 0;

  /**
   * @param {any} schema
   * @param {number} depth
   * @param {boolean} isNeeded Within an object that may be left out, nothing is.
   * @returns {Field}
   */
  function group(schema, depth, isNeeded) {
    const required = new Set(Array.isArray(schema.required) ? schema.required : []);
    const members = Object.entries(schema.properties ?? {}).slice(0, mostFields).map(([name, property]) => ({
      name,
      ...field(name, simplified(property, root), depth, isNeeded && required.has(name)),
    }));
    const read = () => {
      const given = members.flatMap(({ name, read }) => (read() ? [`${JSON.stringify(name)}: ${read()}`] : []));
      return given.length > 0 || isNeeded ? `{${given.join(", ")}}` : undefined;
    };
    return { element: make("div", { class: "fields" }, ...members.map(({ element }) => element)), read };
  }

  /**
   * @param {string} name
   * @param {any} schema
   * @param {number} depth
   * @param {boolean} isNeeded
   * @returns {Field}
   */
  function field(name, schema, depth, isNeeded) {
    const id = `field-${++lastId}`;
    const kind = [schema.type, isNeeded && "required"].filter(Boolean).join(", ");
    const caption = [make("code", {}, plain(name)), make("small", {}, kind)];
    const description = plain(shortened(textOr(schema.description), 2000));
    const help = description !== "" && make("p", { id: `${id}-help` }, description);
    const hasMembers = isObject(schema.properties) && Object.keys(schema.properties).length > 0;
    if (++fields < mostFields && hasMembers && depth < deepest) {
      const { element, read } = group(schema, depth + 1, isNeeded);
      return { element: make("fieldset", {}, make("legend", {}, ...caption), help, element), read };
    }
    const { element, read } = controlFor(schema);
    element.id = id;
    element.required = isNeeded;
    if (help) element.setAttribute("aria-describedby", help.id);
    return { element: make("div", { class: "field" }, make("label", { for: id }, ...caption), element, help), read };
  }

  return group(simplified(root, root), 1, true);
}
