// Keeps the exemplars that were marked right or wrong, in a store that all tabs share.

import { complain, update } from "../state.js";
import { messageOf } from "../words.js";

const STORE = "generica.marks";
const VERSION = 1;

/** @returns {Mark[]} */
function load() {
  const stored = JSON.parse(localStorage.getItem(STORE) ?? "null") ?? { version: VERSION, marks: [] };
  if (stored.version !== VERSION) throw new Error("a later version of Generica saved them");
  return stored.marks;
}

/**
 * Case, spacing and punctuation make no other sentence.
 * @param {string} text
 */
const folded = (text) =>
  (
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{N}]/gu) ?? []
  ).join("");

/** @param {Item} item */
export const keyOf = ({ generic, exemplar }) => `${folded(generic)} ${folded(exemplar)}`;

/**
 * The mark that counts for each key. Of marks on two spellings of one sentence, that is the later.
 * @param {Mark[]} marks
 */
export const byKey = (marks) => new Map(marks.map((mark) => [keyOf(mark), mark]));

function refresh() {
  try {
    update({ marks: { value: load() } });
  } catch (error) {
    update({ marks: { fault: `this browser’s marks cannot be read: ${messageOf(error)}` } });
  }
}

/**
 * Changes what is stored now, to which another tab may have added.
 * @param {(marks: Mark[]) => Mark[]} change
 */
export function revise(change) {
  try {
    localStorage.setItem(STORE, JSON.stringify({ version: VERSION, marks: change(load()) }));
  } catch (error) {
    const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
    const cause = isFull ? "this browser’s storage is full. Export your marks, and then delete them" : messageOf(error);
    complain(`The mark was not saved: ${cause}.`);
  }
  refresh();
}

/**
 * @param {Item} item
 * @param {Mark["answer"] | null} answer
 */
export function setMark(item, answer) {
  revise((marks) => {
    const place = marks.findIndex((mark) => keyOf(mark) === keyOf(item));
    const others = marks.filter((mark) => keyOf(mark) !== keyOf(item));
    if (answer) others.splice(place < 0 ? others.length : place, 0, { ...item, answer });
    return others;
  });
}

export function setUpStore() {
  addEventListener("storage", refresh);
  refresh();
}
