// Draws the first rows of a file.

import { make } from "../dom.js";

/**
 * @param {string} title
 * @param {Preview} preview
 */
export function table(title, { columns, text_column, rows }) {
  const classOf = (/** @type {number} */ index) => (columns[index] === text_column ? "chosen" : "");
  const heading = (/** @type {string} */ name, /** @type {number} */ index) =>
    make("th", { scope: "col", class: classOf(index) }, name, name === text_column && make("small", {}, " sentences"));
  const line = (/** @type {Preview["rows"][0]} */ { number, cells }) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, `${number}`),
      cells.map((cell, index) => make("td", { class: classOf(index) }, make("div", {}, cell))),
    );
  const head = make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "Row"), columns.map(heading)));
  return make(
    "div",
    { class: "sheet", tabindex: "0", role: "group", "aria-label": title },
    make("table", {}, make("caption", {}, title), head, make("tbody", {}, rows.map(line))),
  );
}
