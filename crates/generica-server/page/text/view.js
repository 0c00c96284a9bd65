// The view in which a document is reviewed and reworded.

import { call, request } from "../api.js";
import { byId, download, field, fill, hint, make, notes, on, onChoice, onSubmit } from "../dom.js";
import { perform, standing, stop } from "../jobs.js";
import { complain, state, tell, update, watch } from "../state.js";
import { readFile } from "../upload.js";
import { asSentence, count, messageOf } from "../words.js";
import { paragraphs } from "./document.js";
import { pieces } from "./rewording.js";

/** Files that the user gets back with their own markup. */
const TYPED = /\.(txt|text|md|markdown)$/i;

const claims = () => (state.review.value ?? state.mined.value)?.results ?? [];

const reworded = () =>
  pieces(state.draft.text, claims(), state.accepted)
    .map(({ text }) => text)
    .join("");

/** `mine` needs no model, so the text is marked up while the review, or its download, goes on. */
function review() {
  const documents = [{ doc_id: state.draft.name || "the text", text: state.draft.text }];
  const options = state.source.trim() ? { source: state.source } : {};
  update({ isReviewing: true, accepted: {} });
  perform("mined", (post) => call(post, "mine", documents));
  perform("review", (post) => call(post, "review", documents, options));
}

/** @param {Partial<State>} change */
function edit(change = {}) {
  const draft = { ...state.draft, text: reworded() };
  stop("mined", "review");
  update({ draft, accepted: {}, isReviewing: false, ...change });
}

/**
 * @param {File} file
 * @param {"draft" | "source"} role
 */
export function openDocument(file, role) {
  const [held, what] = role === "draft" ? [state.draft.text, "text"] : [state.source, "source"];
  if (held.trim() && !confirm(`Replace the ${what} on this page with ${file.name}?`)) return;
  perform("opening", async (post) => {
    const { name, bytes } = await readFile(file);
    const query = new URLSearchParams({ name, as_typed: `${TYPED.test(name)}` });
    const { text, warnings } = await (await post(`page/text?${query}`, bytes)).json();
    if (!text.trim()) throw new Error(`${name} has no text`);
    edit(role === "draft" ? { draft: { name, text } } : { source: text });
    return warnings;
  });
}

async function copy() {
  try {
    await navigator.clipboard.writeText(reworded());
    tell(`The text is copied, with ${count(Object.keys(state.accepted).length, "rewording")}.`);
  } catch {
    edit();
    field("draft").select();
    complain("This browser does not let the page copy. The text is selected, with your rewordings, for you to copy.");
  }
}

async function downloadReport() {
  const { name, text } = state.draft;
  try {
    const body = JSON.stringify({ name: name || "a pasted text", text, claims: claims() });
    const page = await (await request("page/report", { method: "POST", body })).json();
    download(`${name.replace(/\.[^.]+$/, "") || "text"}-review.html`, page);
  } catch (error) {
    complain(asSentence(messageOf(error)));
  }
}

/** The one after that which was last in hand, or the first. */
function goToNextFinding() {
  const findings = [...byId("paragraphs").querySelectorAll(".finding")];
  const current = findings.findIndex(({ classList }) => classList.contains("current"));
  const next = findings[(current + 1) % findings.length];
  if (!(next instanceof HTMLElement)) return;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

function showSummary() {
  const { value } = state.review;
  const findings = claims().filter(({ flags }) => flags?.length).length;
  byId("next-finding").hidden = !findings;
  byId("report").hidden = !value;
  if (!value) return fill("findings", standing(state.review, { doing: "Reviewing", units: "passages", retry: review }));
  const total = count(value.results.length, "generalisation");
  const lead = value.results.length
    ? `${findings} of ${total} ${findings === 1 ? "needs" : "need"} a second look.`
    : "No generalisation was found.";
  fill(
    "findings",
    make("p", { class: "verdict" }, lead),
    hint(
      "This is no fact check: a small model is asked only about short claims on everyday things, and can be wrong. ",
      "Claims about people are never rated. Follow an underlined claim to have it explained; Back returns here.",
    ),
    notes(value.warnings),
  );
}

function setUpForm() {
  on("draft", "input", () => {
    const text = field("draft").value;
    update({ draft: { name: text ? state.draft.name : "", text } });
  });
  on("source", "input", () => update({ source: field("source").value }));
  onChoice("draft-file", (file) => openDocument(file, "draft"));
  onChoice("source-file", (file) => openDocument(file, "source"));
  onSubmit("text-form", () => {
    review();
    byId("findings").focus();
  });
  watch(["draft", "source"], () => {
    // Setting a field's own value would cost it its caret and its history.
    if (field("draft").value !== state.draft.text) field("draft").value = state.draft.text;
    if (field("source").value !== state.source) field("source").value = state.source;
    if (state.source) byId("source-part").setAttribute("open", "");
    fill("draft-name", state.draft.name && `From ${state.draft.name}`);
  });
  watch(["opening"], () => {
    const retry = () => field("draft-file").click();
    fill("opening", standing(state.opening, { doing: "Reading the file", retry }), notes(state.opening.value ?? []));
  });
}

export function setUpText() {
  setUpForm();
  on("edit", "click", () => {
    edit();
    byId("draft").focus();
  });
  on("copy", "click", copy);
  on("report", "click", downloadReport);
  on("next-finding", "click", goToNextFinding);
  byId("paragraphs").addEventListener("focusin", ({ target }) => {
    const finding = target instanceof Element && target.closest(".finding");
    if (!finding) return;
    byId("paragraphs").querySelector(".current")?.classList.remove("current");
    finding.classList.add("current");
  });
  watch(["isReviewing"], () => {
    byId("text-form").hidden = state.isReviewing;
    byId("reviewed").hidden = !state.isReviewing;
  });
  watch(["review"], showSummary);
  /** What is drawn, so that mere progress does not redraw a long text. @type {unknown[]} */
  let drawn = [];
  watch(["isReviewing", "mined", "review", "accepted"], () => {
    const inputs = [state.isReviewing, state.review.value ?? state.mined.value, state.accepted];
    if (inputs.every((input, index) => input === drawn[index])) return;
    drawn = inputs;
    fill("paragraphs", state.isReviewing && paragraphs(state.draft.text, claims()));
  });
  if (state.isReviewing && !state.review.value) review();
}
