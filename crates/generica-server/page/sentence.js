// The view of one sentence. Its parts are asked for apart, so that each shows when it is ready.

import { request, Task } from "./api.js";
import { prevalenceChart, strengthChart, tokenChart } from "./charts.js";
import { button, byId, field, fill, make, notes, onSubmit, waiting } from "./dom.js";
import { exemplarLists } from "./exemplars.js";

/** @typedef {import("./api.js").Outcome} Outcome */

/** How long typing in the context must pause, in milliseconds, before it is scored. */
const PAUSE = 400;

const [strength, prevalence, exemplars] = ["strength", "prevalence", "exemplars"].map((id) => new Task(byId(id)));

/** @type {{text: string, property?: string, sense?: string}} */
let sentence = { text: "" };
/** @type {{id: string, gloss: string}[]} */
let senses = [];
/** @type {string | null} */
let senseInUse = null;

/**
 * Shows an answer and its notes, or why there is none.
 * @param {Task} task
 * @param {Outcome} outcome
 * @param {() => import("./dom.js").Child[]} draw
 */
function show(task, outcome, draw) {
  if (outcome.status === "ok") fill(task.place, ...draw(), ...notes(outcome.notes));
  else
    fill(task.place, make("p", { class: outcome.status === "error" ? "fault" : "" }, `No answer: ${outcome.reason}`));
}

function askStrength() {
  return strength.start(async () => {
    strength.place.classList.add("stale");
    const context = field("context").value;
    const rows = context.trim() ? [{ ...sentence, context }, sentence] : [sentence];
    const [answer, plain] = (await strength.ask("quantify", rows, { tokens: true })).results;
    show(strength, answer, () => strengthChart(answer, plain?.status === "ok" ? plain : null));
    fill(
      byId("tokens"),
      ...(answer.tokens ? tokenChart(answer) : [make("p", { class: "hint" }, "Nothing was scored.")]),
    );
    underline(sentence.property ?? answer.property);
  });
}

function askPrevalence() {
  return prevalence.start(async () => {
    fill(prevalence.place, waiting("Estimating"));
    const [answer] = (await prevalence.ask("prevalence", [{ text: sentence.text, sense: sentence.sense }])).results;
    show(prevalence, answer, () => prevalenceChart(answer));
  });
}

function askExemplars() {
  return exemplars.start(async () => {
    fill(exemplars.place, waiting("Proposing cases, and checking which are true"));
    const { text, sense } = sentence;
    const [answer] = (await exemplars.ask("exemplars", [{ text, sense }])).results;
    senseInUse = answer.sense ?? sense ?? null;
    showSense();
    show(exemplars, answer, () => exemplarLists(text, answer));
  });
}

/** @param {string | undefined} property */
function setProperty(property) {
  sentence.property = property;
  byId("reset-property").hidden = !property;
  askStrength();
}

function showWords() {
  const word = (/** @type {RegExpExecArray} */ { 0: text, index }) => {
    const rest = sentence.text.slice(index).replace(/[\s.!?…]+$/u, "");
    return button(
      { class: "word", "aria-pressed": "false", "data-start": String(index) },
      () => setProperty(rest),
      text,
    );
  };
  fill(byId("words"), ...[...sentence.text.matchAll(/\S+/g)].map(word));
}

/** @param {string | undefined} property */
function underline(property) {
  // The server straightens quotes and dashes, which keeps every character in its place.
  const plain = (/** @type {string} */ text) => text.replace(/[^\p{L}\p{N}]/gu, (mark) => " ".repeat(mark.length));
  const start = property ? plain(sentence.text).lastIndexOf(plain(property)) : -1;
  for (const word of /** @type {NodeListOf<HTMLElement>} */ (byId("words").childNodes)) {
    const from = Number(word.dataset.start);
    const overlaps = from + (word.textContent ?? "").length > start && from < start + (property ?? "").length;
    word.setAttribute("aria-pressed", String(start >= 0 && overlaps));
  }
}

async function listSenses() {
  const asked = sentence;
  const listed = await (await request("page/senses", { method: "POST", body: asked.text })).json();
  if (asked !== sentence) return;
  senses = listed;
  const choice = (/** @type {typeof senses[0]} */ { id, gloss }) => {
    const choose = () => {
      sentence.sense = senseInUse = id;
      showSense();
      askPrevalence();
      askExemplars();
    };
    return button({ value: id }, choose, make("b", {}, id), ` ${gloss}`);
  };
  fill(byId("sense-list"), ...senses.map(choice));
  showSense();
}

function showSense() {
  const sense = senses.find(({ id }) => id === senseInUse);
  byId("senses").hidden = !senses.length;
  fill(
    byId("sense"),
    ...(sense ? ["Sense ", make("b", {}, sense.id), `: ${sense.gloss}`] : ["Choose the subject’s sense"]),
  );
  for (const choice of byId("sense-list").querySelectorAll("button")) {
    choice.setAttribute("aria-pressed", String(choice.value === senseInUse));
  }
}

/**
 * @param {string} text
 * @param {string} context
 */
export async function explain(text, context = "") {
  if (!text.trim()) return;
  const asked = { text: text.trim().normalize() };
  [sentence, senses, senseInUse] = [asked, [], null];
  field("sentence").value = text;
  field("context").value = context;
  byId("examples").hidden = byId("reset-property").hidden = true;
  byId("results").hidden = false;
  byId("senses").removeAttribute("open");
  exemplars.stop();
  fill(strength.place, waiting("Scoring"));
  fill(exemplars.place);
  fill(byId("tokens"));
  showWords();
  showSense();
  // Without the list there is no choice of sense, and the other parts say what went wrong.
  listSenses().catch(() => {});
  // Exemplars take every core, so the quick parts go first.
  await Promise.all([askStrength(), askPrevalence()]);
  if (sentence === asked && !sentence.sense) askExemplars();
}

export function setUpSentence() {
  onSubmit("sentence-form", () => explain(field("sentence").value));
  for (const example of byId("examples").querySelectorAll("button")) {
    example.addEventListener("click", () => {
      explain(example.textContent ?? "");
      byId("sentence").focus();
    });
  }
  byId("reset-property").addEventListener("click", () => {
    setProperty(undefined);
    byId("words").querySelector("button")?.focus();
  });
  let timer = 0;
  byId("context").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(askStrength, PAUSE);
  });
}
