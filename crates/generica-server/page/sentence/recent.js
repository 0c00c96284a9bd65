// Keeps the sentences that were asked last in this browser, each with its latest corrections.

import { addressOf } from "../address.js";
import { byId, fill, make, on } from "../dom.js";
import { state, update, watch } from "../state.js";

const STORE = "generica.recent";
const VERSION = 1;
const MOST = 8;

/** @param {(recent: Question[]) => Question[]} change */
function revise(change) {
  try {
    const stored = JSON.parse(localStorage.getItem(STORE) ?? "null") ?? { version: VERSION, questions: [] };
    if (stored.version !== VERSION) return;
    update({ recent: change(stored.questions) });
    if (state.recent === stored.questions) return;
    localStorage.setItem(STORE, JSON.stringify({ version: VERSION, questions: state.recent }));
  } catch {
    // If storage is full or forbidden, the browser's history still has them.
  }
}

export function setUpRecent() {
  on("forget", "click", () => {
    revise(() => []);
    byId("sentence-text").focus();
  });
  watch(["question"], () => {
    const { question } = state;
    revise((recent) =>
      question ? [question, ...recent.filter(({ text }) => text !== question.text)].slice(0, MOST) : recent,
    );
  });
  watch(["recent", "question"], () => {
    const others = state.recent.filter(({ text }) => text !== state.question?.text);
    byId("recent-part").hidden = !others.length;
    fill(
      "recent",
      others.map((question) => make("a", { class: "chip", href: addressOf(question) }, question.text)),
    );
  });
}
