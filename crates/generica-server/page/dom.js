// Builds the page's elements. Strings only ever become text nodes, so users' markup stays text.

import { asSentence, percent, withoutFlags } from "./words.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids the style attribute, but not the property.
    if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Replaces what an element holds. The focus passes to the new child with the same `data-key`.
 * @param {string} id
 * @param {...(Child | Child[])} children
 */
export function fill(id, ...children) {
  const [element, active] = [byId(id), document.activeElement];
  const key = element.contains(active) && active?.getAttribute("data-key");
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  const heir = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * @param {Record<string, string>} attributes
 * @param {() => void} action
 * @param {...Child} children
 */
export function button(attributes, action, ...children) {
  const element = make("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {string} id
 * @param {string} event
 * @param {() => void} action
 */
export const on = (id, event, action) => byId(id).addEventListener(event, action);

/**
 * @param {string} id
 * @param {() => void} action
 */
export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/**
 * @param {string} id A field for a file.
 * @param {(file: File) => void} action
 */
export function onChoice(id, action) {
  on(id, "change", () => {
    const file = field(id).files?.[0];
    // Otherwise the same file, once edited, could not be chosen again.
    field(id).value = "";
    if (file) action(file);
  });
}

/**
 * @param {string} name
 * @param {...BlobPart} parts
 */
export function download(name, ...parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Without it, Excel does not read CSV as UTF-8. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** @param {...Child} children */
export const hint = (...children) => make("p", { class: "hint" }, ...children);

/** @param {string[]} texts */
export const notes = (texts) => texts.map((text) => make("p", { class: "note" }, asSentence(withoutFlags(text))));

/** @param {string} message */
export const fault = (message) => make("p", { class: "fault", role: "alert" }, asSentence(message));

/**
 * A bar between two shares, and perhaps a tick. What it shows is always said in words beside it.
 * @param {number} from
 * @param {number} to
 * @param {number | null} tick
 */
export function track(from, to, tick = null) {
  return make(
    "div",
    { class: "track", "aria-hidden": "true" },
    make("div", { class: "fill", style: `left: ${percent(from)}; width: ${percent(to - from)}` }),
    tick !== null && make("div", { class: "tick", style: `left: ${percent(tick)}` }),
  );
}

/**
 * @param {Child} label
 * @param {HTMLElement} bar
 * @param {string} figure
 */
export const barRow = (label, bar, figure, classes = "") =>
  make("li", { class: `bar-row ${classes}` }, make("span", {}, label), bar, make("span", { class: "number" }, figure));
