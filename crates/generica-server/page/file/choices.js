// The controls that say how a file is read.

import { byId, field, fill, make, on } from "../dom.js";
import { state, update, watch } from "../state.js";

const HEADER_ROWS = 100;
const NO_HEADER = "none";
/** What the server's advice calls each control, the longer names first. */
const CONTROLS = [
  ["--column-names gives other names, and ", ""],
  ["give --column-names", "choose “None” as the “Header”"],
  ["--column-names", "“Header”"],
  ["--header-row 1", "“Row 1” as the “Header”"],
  ["--header-row", "“Header”"],
  ["--input-format text", "“A sentence a line” as the “Format”"],
  ["--input-format csv", "“CSV” as the “Format”"],
  ["--input-format", "“Format”"],
  ["--text-column", "“Sentence column”"],
  ["--delimiter", "“Between cells”"],
  ["--encoding", "“Encoding”"],
  ["--sheet", "“Sheet”"],
];

/** @param {string} message */
export const namingControls = (message) =>
  CONTROLS.reduce((text, [flag, control]) => text.replaceAll(flag, control), message);

/** @param {Reading} change */
function choose(change) {
  const chosen = Object.entries({ ...state.reading, ...change }).filter(([, value]) => value);
  update({ reading: Object.fromEntries(chosen) });
}

function chooseHeader() {
  const { value } = field("header");
  const { columns = [], text_column } = state.preview.value ?? {};
  const names = columns.map((name, index) => (name === text_column ? "text" : `column_${index + 1}`));
  if (value === NO_HEADER) choose({ text_column: "", header_row: "", column_names: names });
  else choose({ text_column: "", header_row: value, column_names: undefined });
}

/**
 * @param {string} id
 * @param {string} detected What it is if the user does not choose.
 * @param {string[]} names
 */
function offer(id, detected, names) {
  const options = names.map((name) => make("option", { value: name }, name));
  fill(id, make("option", { value: "" }, detected), options);
}

function showChoices() {
  const { reading, preview } = state;
  if (preview.value) {
    const { sheets, columns, text_column } = preview.value;
    byId("sheet-choice").hidden = sheets.length < 2;
    offer("sheet", "Detected", sheets);
    offer("text-column", text_column && !reading.text_column ? `Detected: ${text_column}` : "Detected", columns);
  }
  field("sheet").value = reading.sheet ?? "";
  field("text-column").value = reading.text_column ?? "";
  field("header").value = reading.column_names ? NO_HEADER : (reading.header_row ?? "");
  field("encoding").value = reading.encoding ?? "";
  field("input-format").value = reading.input_format ?? "";
  field("delimiter").value = reading.delimiter ?? "";
}

export function setUpChoices() {
  for (let row = 1; row <= HEADER_ROWS; row++) byId("header").append(make("option", { value: `${row}` }, `Row ${row}`));
  // Another sheet or format has other columns.
  const anew = { text_column: "", header_row: "", column_names: undefined };
  on("sheet", "change", () => choose({ ...anew, sheet: field("sheet").value }));
  on("input-format", "change", () => choose({ ...anew, delimiter: "", input_format: field("input-format").value }));
  on("delimiter", "change", () => choose({ ...anew, delimiter: field("delimiter").value }));
  on("encoding", "change", () => choose({ text_column: "", encoding: field("encoding").value }));
  on("text-column", "change", () => choose({ text_column: field("text-column").value }));
  on("header", "change", chooseHeader);
  watch(["reading", "preview"], showChoices);
}
