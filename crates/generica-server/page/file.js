// The view that answers a whole file, and offers the results for download.

import { Task } from "./api.js";
import { byId, count, field, fill, make, notes, onSubmit, waiting } from "./dom.js";

const LARGEST_FILE = 32 * 2 ** 20;

const task = new Task(byId("run-state"));
let download = "";

async function run() {
  const file = field("upload").files?.[0];
  if (!file) return;
  byId("run").hidden = false;
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is over 32 MB; the command line takes any size.`);
  const [command, format, column] = ["command", "format", "column"].map((id) => field(id).value.trim());
  const options = JSON.stringify(column ? { text_column: column } : {});
  fill(task.place, waiting(`Working on ${file.name}`));
  byId("stop").hidden = false;

  const query = new URLSearchParams({ name: file.name, format, options });
  const response = await task.post(`api/v1/${command}/file?${query}`, file);
  /** @type {{rows: number, skipped: number, errors: number, warnings: string[]}} */
  const { rows, skipped, errors, warnings } = JSON.parse(response.headers.get("generica-summary") ?? "");
  URL.revokeObjectURL(download);
  download = URL.createObjectURL(await response.blob());
  const name = `${file.name.replace(/(\.[^.]+)?(\.gz|\.zst)?$/, "")}-${command}.${format}`;
  const faults = `${skipped} skipped and ${errors} in error; the column “reason” says why.`;
  fill(
    task.place,
    make("p", { class: "verdict" }, `${count(rows, "row")} from ${file.name}.`),
    skipped + errors > 0 && make("p", {}, faults),
    ...notes(warnings),
    make("a", { class: "primary", href: download, download: name }, `Download ${name}`),
  );
}

async function start() {
  await task.start(run);
  byId("stop").hidden = !task.place.hasAttribute("aria-busy");
}

export function setUpFile() {
  onSubmit("file-form", start);
  byId("stop").addEventListener("click", () => {
    task.stop();
    fill(task.place, make("p", {}, "Stopped."));
  });
  // A file may land anywhere: left alone, the browser would leave the page to show it.
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    byId("drop").classList.add("over");
  });
  document.addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    location.hash = "file";
    const { files } = event.dataTransfer;
    if (files.length === 1) field("upload").files = files;
    byId("run").hidden = files.length === 1 && !task.place.hasChildNodes();
    if (files.length > 1 && !task.place.hasAttribute("aria-busy")) fill(task.place, "Drop one file at a time.");
  });
}
