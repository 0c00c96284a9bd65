// Takes a file wherever it is dropped: left alone, the browser would leave the page to show it.

import { openTable } from "./file/view.js";
import { complain, state } from "./state.js";
import { openDocument } from "./text/view.js";

const DOCUMENT = /\.(docx?|docm|pdf|md|markdown|x?html?)$/i;

/** @param {DragEvent} event */
const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

/** @param {DragEvent} event */
function take({ dataTransfer, target }) {
  const [file, ...others] = dataTransfer?.files ?? [];
  if (!file || others.length) return complain("Drop one file at a time. Nothing was changed.");
  const isText = state.view === "text" || (state.view !== "file" && DOCUMENT.test(file.name));
  location.hash = isText ? "text" : "file";
  if (!isText) return openTable(file);
  return openDocument(file, target instanceof Element && target.closest("#source-part") ? "source" : "draft");
}

export function setUpDrop() {
  const { classList } = document.body;
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    classList.add("dragging");
  });
  document.addEventListener("dragleave", () => classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    classList.remove("dragging");
    take(event);
  });
}
