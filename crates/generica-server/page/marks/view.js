// Lists the marks, and exports them for `generica labels`.

import { BYTE_ORDER_MARK, button, download, fault, fill, make } from "../dom.js";
import { state, watch } from "../state.js";
import { count } from "../words.js";
import { markButtons } from "./buttons.js";
import { byKey, keyOf, revise, setUpStore } from "./store.js";

const COLUMNS = /** @type {const} */ (["generic", "exemplar", "kind", "rank", "template", "answer"]);

/**
 * An apostrophe keeps a spreadsheet from running the cell, and Generica's reader takes it off.
 * @param {string | number} value
 */
function cell(value) {
  const text = String(value);
  return `"${(/^'*\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

/** @param {Mark[]} marks */
function exportMarks(marks) {
  const rows = [COLUMNS, ...marks.map((mark) => COLUMNS.map((column) => mark[column]))];
  download("marks.csv", BYTE_ORDER_MARK, rows.map((row) => `${row.map(cell).join(",")}\r\n`).join(""));
}

/** @param {Mark[]} marks */
function markList(marks) {
  if (!marks.length) return [make("p", {}, "None yet. Explain a sentence, and press ✓ or ✗ beside a case.")];
  const counting = byKey(marks);
  /** @param {Mark} mark */
  const line = (mark) => {
    const isOverruled = counting.get(keyOf(mark))?.answer !== mark.answer;
    const place = `${mark.kind} of “${mark.generic}”`;
    const remark = isOverruled ? `${place}; you marked it otherwise later, and that mark is exported` : place;
    const claim = make("span", { class: "claim" }, `${mark.exemplar} `, make("span", { class: "hint" }, remark));
    return make("li", {}, claim, markButtons(mark, mark.answer));
  };
  const clear = () => confirm(`Delete ${count(marks.length, "mark")}?`) && revise(() => []);
  return [
    make(
      "p",
      { class: "row" },
      button({ class: "primary", "data-key": "export" }, () => exportMarks([...counting.values()]), "Export as CSV"),
      button({}, clear, "Delete all"),
    ),
    make("ul", { class: "exemplars" }, marks.map(line)),
  ];
}

export function setUpMarks() {
  setUpStore();
  watch(["marks"], () => {
    const { value = [], fault: message } = state.marks;
    fill("mark-count", value.length > 0 && ` (${value.length})`);
    fill("mark-list", message ? fault(message) : markList(value));
  });
}
