// Says whether a sentence holds and of how many, or why that is not said.

import { barRow, fault, hint, make, notes, track } from "../dom.js";
import { asSentence, percent, VERDICTS } from "../words.js";

/** An estimate whose interval is wider than this says too little to be shown as a figure. */
const WIDEST_INTERVAL = 0.8;
/** The guard's refusals all say this. */
const ABOUT_PEOPLE = /the generic (is|may be) about people/;

/**
 * @param {boolean} isCertain
 * @param {string} reason
 */
function refusalOfPeople(isCertain, reason) {
  return [
    make("p", { class: "verdict" }, `This ${isCertain ? "is" : "may be"} about people, so it gets no verdict.`),
    make(
      "p",
      {},
      "Generica will not say whether a claim about a group of people holds, of how many, or who its exceptions are. ",
      "A language model learns such claims from what is written about the group, so its answer would only repeat ",
      "or invent stereotypes. The strength below is still given, since it measures the model and not the people.",
    ),
    reason.includes("if a device is meant") &&
      hint("If a device is meant, choose that meaning under “Correct the reading”."),
  ];
}

/**
 * @param {Assessment} found
 * @param {string[]} remarks
 * @param {Question} question
 */
export function verdictInWords(found, remarks, { context, property }) {
  const { verdict, verdict_confidence: confidence } = found;
  const reason = found.reason ?? (verdict ? "" : found.notes.join("; "));
  const people = ABOUT_PEOPLE.exec(reason);
  if (people) return refusalOfPeople(people[1] === "is", reason);
  if (found.status === "error") return [fault(reason)];
  if (!verdict) return [make("p", { class: "verdict" }, "This gets no verdict."), make("p", {}, asSentence(reason))];
  return [
    make("p", { class: `badge ${verdict}` }, VERDICTS[verdict]),
    make("p", { class: "verdict" }, found.summary),
    hint(
      "This is a small language model’s estimate of what people would say, and it can be wrong. ",
      confidence !== null && `It puts the chance that this verdict is right at ${percent(Math.min(confidence, 0.99))}.`,
    ),
    ...notes([
      ...remarks,
      ...(context.trim() ? ["the verdict and its cases follow the context only where it changes the meaning"] : []),
      ...(property ? ["the verdict and its cases are about the whole sentence, whichever words are scored"] : []),
    ]),
  ];
}

/** @param {Assessment} found */
export function prevalenceChart({ verdict, prevalence, low, high, baseline, unfamiliar }) {
  if (prevalence === undefined) return [make("p", {}, "It is said of the kind as a whole, so there is no share.")];
  if (unfamiliar) return [make("p", {}, "The model cannot place this sentence, so it has no share worth showing.")];
  const range = `${percent(low)} to ${percent(high)}`;
  const isSure = verdict !== "unsure" && high - low < WIDEST_INTERVAL;
  const lead = isSure
    ? `A model estimates that people would call it true of about ${percent(prevalence)} of the kind.`
    : `The model’s share is only a guess: ${range} of the kind.`;
  return [
    make("p", {}, lead),
    make(
      "ul",
      { class: "bars" },
      barRow("This kind", track(low, high, isSure ? prevalence : null), isSure ? percent(prevalence) : "?"),
      baseline !== null && barRow("Comparable kinds", track(baseline, baseline, baseline), percent(baseline)),
    ),
    hint(
      `The scale runs from none to all, and the band is the model’s 80% interval, ${range}. `,
      baseline !== null && "For comparable kinds it is the mean of its estimates for five relatives of this one.",
    ),
  ];
}
