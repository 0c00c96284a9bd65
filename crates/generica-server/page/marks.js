// Keeps the exemplars that were marked right or wrong, and exports them for `generica labels`.

import { button, byId, count, fault, fill, make } from "./dom.js";

/**
 * @typedef {{generic: string, exemplar: string, kind: string, rank: number, template: string}} Item
 * @typedef {Item & {answer: "yes" | "no"}} Mark
 */

const STORE = "generica.marks";
const VERSION = 1;
const COLUMNS = /** @type {const} */ (["generic", "exemplar", "kind", "rank", "template", "answer"]);

/**
 * Read afresh each time, since another tab may have added some.
 * @returns {Mark[]}
 */
function load() {
  const stored = JSON.parse(localStorage.getItem(STORE) ?? "null") ?? { version: VERSION, marks: [] };
  if (stored.version !== VERSION) throw new Error("this browser’s marks were saved by a later version of Generica");
  return stored.marks;
}

/** @param {Item} item */
const keyOf = ({ generic, exemplar, kind }) => JSON.stringify([generic, exemplar, kind]);

/**
 * Gives `item` the mark `answer`, or takes it away if it has it.
 * @param {Item} item
 * @param {Mark["answer"]} answer
 */
function toggle(item, answer) {
  const marks = load();
  const place = marks.findIndex((mark) => keyOf(mark) === keyOf(item));
  if (place < 0) marks.push({ ...item, answer });
  else if (marks[place].answer === answer) marks.splice(place, 1);
  else marks[place].answer = answer;
  save(marks);
}

/** @param {Mark[]} marks */
function save(marks) {
  localStorage.setItem(STORE, JSON.stringify({ version: VERSION, marks }));
  refresh();
}

function refresh() {
  const marks = load();
  const answers = new Map(marks.map((mark) => [keyOf(mark), mark.answer]));
  for (const each of /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(".mark"))) {
    each.setAttribute("aria-pressed", String(answers.get(each.dataset.key ?? "") === each.value));
  }
  byId("mark-count").textContent = marks.length ? ` (${marks.length})` : "";
}

/** @param {Item} item */
export function markButtons(item) {
  const given = load().find((mark) => keyOf(mark) === keyOf(item))?.answer;
  return /** @type {const} */ ([
    ["yes", "✓", "Right"],
    ["no", "✗", "Wrong"],
  ]).map(([answer, sign, name]) => {
    const attributes = {
      class: `mark ${answer}`,
      value: answer,
      title: name,
      "data-key": keyOf(item),
      "aria-label": `${name}: ${item.exemplar}`,
      "aria-pressed": String(given === answer),
    };
    return button(attributes, () => toggle(item, answer), sign);
  });
}

/**
 * An apostrophe keeps a spreadsheet from running the cell, and Generica's reader takes it off.
 * @param {string | number} value
 */
function cell(value) {
  const text = String(value);
  return `"${(/^'*\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function download() {
  const rows = [COLUMNS, ...load().map((mark) => COLUMNS.map((column) => mark[column]))];
  // Excel needs the byte-order mark to read UTF-8.
  const text = `\uFEFF${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
  make("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "marks.csv" }).click();
}

function clear() {
  if (!confirm(`Delete ${count(load().length, "mark")}?`)) return;
  save([]);
  showMarks();
}

function markList() {
  const marks = load();
  if (!marks.length) return [make("p", {}, "None yet. Explain a sentence, and press ✓ or ✗ beside an exemplar.")];
  /** @param {Mark} mark */
  const line = (mark) =>
    make(
      "li",
      {},
      make(
        "span",
        { class: "claim" },
        `${mark.exemplar} `,
        make("span", { class: "hint" }, `${mark.kind} of “${mark.generic}”`),
      ),
      ...markButtons(mark),
    );
  return [
    make(
      "p",
      { class: "row" },
      button({ class: "primary" }, download, "Export as CSV"),
      button({}, clear, "Delete all"),
    ),
    make("ul", { class: "exemplars" }, ...marks.map(line)),
  ];
}

export function showMarks() {
  try {
    fill(byId("mark-list"), ...markList());
    refresh();
  } catch (error) {
    fill(byId("mark-list"), fault(`the marks cannot be read: ${error instanceof Error ? error.message : error}`));
  }
}
