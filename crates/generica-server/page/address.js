// The address says which view is shown and which sentence is asked, so Back and links work.

import { byId } from "./dom.js";
import { state, update, watch } from "./state.js";

/** @type {Record<View, string>} */
const TITLES = { sentence: "", text: "Text", file: "File", marks: "Marks" };
/** @type {Question} */
const EMPTY = { text: "", context: "", property: "", sense: "", members: "" };
const VIEWS = /** @type {View[]} */ (Object.keys(TITLES));

/**
 * It is all after the #, which a browser sends to no server.
 * @param {Partial<Question> | null} question
 */
export function addressOf(question) {
  const given = Object.entries({ ...EMPTY, ...question }).filter(([, value]) => value.trim());
  return given.length ? `#sentence?${new URLSearchParams(given)}` : "#sentence";
}

/** @param {Partial<Question>} question */
export function ask(question) {
  const address = addressOf(question);
  if (address === location.hash) update({ question: questionIn(address) });
  else location.hash = address;
}

/**
 * @param {string} address
 * @returns {Question | null}
 */
function questionIn(address) {
  const query = new URLSearchParams(address.replace(/^[^?]*/, ""));
  const part = (/** @type {string} */ name) => query.get(name) ?? "";
  const text = part("text").trim().normalize();
  if (!text) return null;
  return { text, context: part("context"), property: part("property"), sense: part("sense"), members: part("members") };
}

const rememberPlace = () => update({ scrolled: { ...state.scrolled, [state.view]: scrollY } });

function follow() {
  const view = VIEWS.find((name) => location.hash.split("?")[0] === `#${name}`) ?? "sentence";
  const question = view === "sentence" ? questionIn(location.hash) : state.question;
  const isNew = addressOf(question) !== addressOf(state.question);
  if (isNew && question?.text !== state.question?.text) update({ scrolled: { ...state.scrolled, sentence: 0 } });
  update(isNew ? { view, question } : { view });
}

export function setUpAddress() {
  const links = VIEWS.map((view) => /** @type {const} */ ([view, byId(`to-${view}`)]));
  follow();
  watch(["view", "question"], () => {
    const { view, question } = state;
    const title = view === "sentence" ? question?.text : TITLES[view];
    document.title = title ? `${title} – Generica` : "Generica";
    byId("to-sentence").setAttribute("href", addressOf(question));
    for (const [name, link] of links) {
      byId(`view-${name}`).hidden = name !== view;
      link.setAttribute("aria-current", name === view ? "page" : "false");
    }
  });

  history.scrollRestoration = "manual";
  scrollTo(0, state.scrolled[state.view] ?? 0);
  addEventListener("pagehide", rememberPlace);
  /** What had the focus when its view was left. @type {Map<View, HTMLElement>} */
  const focused = new Map();
  addEventListener("hashchange", () => {
    const { view: left } = state;
    const active = document.activeElement;
    const wasWithin = active instanceof HTMLElement && byId(`view-${left}`).contains(active);
    if (wasWithin) focused.set(left, active);
    rememberPlace();
    follow();
    if (wasWithin && !active.checkVisibility()) {
      const next = focused.get(state.view);
      (next?.checkVisibility() ? next : byId(`view-${state.view}`)).focus({ preventScroll: true });
    }
    scrollTo(0, state.scrolled[state.view] ?? 0);
  });
}
