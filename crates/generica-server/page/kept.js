// Keeps the user's work in this tab across a reload. If it cannot, leaving the page asks first.

import { state, update, watch } from "./state.js";

const VERSION = 1;
/** @type {(keyof State)[]} */
const KEPT = [
  "token",
  "scrolled",
  "draft",
  "source",
  "isReviewing",
  "review",
  "accepted",
  "upload",
  "reading",
  "order",
  "run",
];
/** Browsers give a tab about five million characters. */
const MOST_BYTES = 3_000_000;

/** @param {string} name */
const keyOf = (name) => `generica.work.${name}`;

/**
 * @param {string} name
 * @param {unknown} value
 */
function pack(name, value) {
  if (name === "progress" || name === "fault") return undefined;
  if (!(value instanceof Uint8Array)) return value;
  if (value.length > MOST_BYTES) throw new RangeError("too large to keep");
  return btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * @param {string} name
 * @param {unknown} value
 */
const unpack = (name, value) =>
  name === "bytes" && typeof value === "string" ? Uint8Array.from(atob(value), (it) => it.charCodeAt(0)) : value;

/** @param {keyof State} name */
function restore(name) {
  try {
    const kept = JSON.parse(sessionStorage.getItem(keyOf(name)) ?? "null", unpack);
    if (kept?.version === VERSION) update({ [name]: kept.value });
  } catch {
    // A browser that forbids storage has kept nothing.
  }
}

/**
 * Returns whether it fitted.
 * @param {keyof State} name
 */
function keep(name) {
  try {
    sessionStorage.removeItem(keyOf(name));
    sessionStorage.setItem(keyOf(name), JSON.stringify({ version: VERSION, value: state[name] }, pack));
    return true;
  } catch {
    return false;
  }
}

export function setUpKeeping() {
  KEPT.forEach(restore);
  // Findings and choices mean nothing without what they are about.
  if (!state.draft.text) update({ isReviewing: false, review: {}, accepted: {} });
  if (!state.upload) update({ reading: {} });

  /** @type {Set<keyof State>} */
  const unkept = new Set();
  for (const name of KEPT) watch([name], () => (keep(name) ? unkept.delete(name) : unkept.add(name)));
  addEventListener("beforeunload", (event) => {
    const { draft, source, run } = state;
    const losesText = (draft.text || source) && [...unkept].some((it) => ["draft", "source", "accepted"].includes(it));
    const losesResults = run.progress || (unkept.has("run") && run.value && !run.value.isDownloaded);
    if (losesText || losesResults) event.preventDefault();
  });
}
