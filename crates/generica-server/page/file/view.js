// The view that answers a whole file, and offers the results for download.

import {
  BYTE_ORDER_MARK,
  button,
  byId,
  download,
  fault,
  field,
  fill,
  hint,
  make,
  notes,
  on,
  onChoice,
  onSubmit,
} from "../dom.js";
import { perform, standing, stop } from "../jobs.js";
import { complain, state, tell, update, watch } from "../state.js";
import { readFile } from "../upload.js";
import { asSentence, count, messageOf } from "../words.js";
import { namingControls, setUpChoices } from "./choices.js";
import { table } from "./table.js";

const TABLE = /\.(csv|tsv|tab|jsonl?|ndjson|parquet|pq|xls[xm])(\.gz|\.zst)?$/i;

/** The file on disk, to learn whether it has changed since it was read. @type {File | null} */
let original = null;

/** `mine` takes any other file as one document, which has no rows. */
const hasRows = () => Boolean(state.upload && (state.order.command !== "mine" || TABLE.test(state.upload.name)));

/** Whether the results at hand, if there are any, may go. */
function mayDiscard() {
  const { progress, value } = state.run;
  if (progress) return confirm("Stop the run that is under way?");
  return !value || value.isDownloaded || confirm(`Discard ${value.name}? You have not downloaded it.`);
}

/** @param {File} file */
export async function openTable(file) {
  try {
    const upload = await readFile(file);
    if (!mayDiscard()) return;
    original = file;
    stop("run");
    update({ upload, reading: upload.name === state.upload?.name ? state.reading : {}, notice: null });
  } catch (error) {
    complain(asSentence(messageOf(error)));
  }
}

/**
 * @param {Post} post
 * @param {NamedBytes} file
 * @param {Reading} reading
 * @returns {Promise<Preview>}
 */
async function firstRows(post, { name, bytes }, reading) {
  return (await post(`page/preview?${new URLSearchParams({ name, options: JSON.stringify(reading) })}`, bytes)).json();
}

function preview() {
  const { upload, reading } = state;
  if (upload && hasRows()) perform("preview", (post) => firstRows(post, upload, reading));
  else stop("preview");
}

function run() {
  const { upload, order } = state;
  if (!upload || !mayDiscard()) return;
  const { command, format } = order;
  const options = JSON.stringify(hasRows() ? state.reading : {});
  perform("run", async (post) => {
    if (original) await readFile(original);
    const query = new URLSearchParams({ name: upload.name, format, options });
    const response = await post(`api/v1/${command}/file?${query}`, upload.bytes);
    /** @type {Summary} */
    const summary = JSON.parse(response.headers.get("generica-summary") ?? "");
    const name = `${upload.name.replace(/(\.[^.]+?)?(\.gz|\.zst)?$/, "")}-${command}.${format}`;
    const results = { name, bytes: new Uint8Array(await response.arrayBuffer()) };
    // Results that are too large to look at can still be downloaded.
    const preview = await firstRows(post, results, {}).catch(() => null);
    return { ...results, ...summary, from: upload.name, preview, isDownloaded: false };
  });
}

function showPreview() {
  const { upload, preview: job, order } = state;
  byId("file-form").hidden = !upload;
  byId("choices").hidden = !hasRows();
  fill("file-name", upload?.name);
  if (!job.value) return fill("preview", standing(job, { doing: "Reading", retry: preview }));
  const { rows, warnings, fault: refusal } = job.value;
  const problems = order.command === "mine" ? [] : rows.flatMap(({ problem }) => problem ?? []);
  fill(
    "preview",
    refusal && fault(namingControls(refusal)),
    rows.length ? table("Its first rows", job.value) : !refusal && make("p", {}, "It has no rows."),
    notes([...warnings, ...problems].map(namingControls)),
  );
}

/** @param {Results} results */
function save(results) {
  download(results.name, /\.[ct]sv$/.test(results.name) ? BYTE_ORDER_MARK : "", results.bytes);
  update({ run: { value: { ...results, isDownloaded: true } } });
}

function showRun() {
  const { progress, fault: message, value } = state.run;
  byId("run-card").hidden = !(progress || message || value);
  byId("stop").hidden = !progress;
  if (!value) {
    const job = { progress, fault: message && namingControls(message) };
    return fill("run", standing(job, { doing: "Working", units: "rows", retry: run }));
  }
  const { rows, skipped, errors, warnings, name, from, preview } = value;
  const known = state.preview.value?.warnings ?? [];
  fill(
    "run",
    make("p", { class: "verdict" }, `${count(rows, "row")} from ${from}.`),
    skipped + errors > 0 && make("p", {}, `${skipped} skipped and ${errors} in error; the column “reason” says why.`),
    notes(warnings.filter((warning) => !known.includes(warning)).map(namingControls)),
    make(
      "p",
      {},
      button({ class: "primary", "data-key": "save" }, () => save(value), `Download ${name}`),
    ),
    preview?.rows[0] && table("The first results", { ...preview, text_column: null }),
    preview?.columns.includes("precision") && hint("Every verdict and figure in it is a language model’s estimate."),
  );
}

export function setUpFile() {
  onChoice("upload", openTable);
  onSubmit("file-form", run);
  on("stop", "click", () => {
    stop("run");
    byId("start").focus();
    tell("The run was stopped.");
  });
  field("command").value = state.order.command;
  field("format").value = state.order.format;
  on("order", "change", () => update({ order: { command: field("command").value, format: field("format").value } }));
  setUpChoices();
  watch(["upload", "reading", "order"], preview);
  watch(["upload", "preview"], showPreview);
  watch(["run"], showRun);
}
