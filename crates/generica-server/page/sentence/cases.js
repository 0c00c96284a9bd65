// Lists a generic's exceptions, instantiations and members.

import { barRow, fault, hint, make, notes, track } from "../dom.js";
import { markButtons } from "../marks/buttons.js";
import { percent, VERDICTS } from "../words.js";

/** The templates whose exceptions have something else, as opposed to lacking the property. */
const ALTERNATIVES = ["t1", "t2"];

/**
 * @param {string} generic
 * @param {Explanation} found
 * @param {string[]} shown The notes that other parts of the page have.
 */
export function exemplarLists(generic, found, shown) {
  if (found.status !== "ok") return [fault(found.reason ?? "")];
  /** @param {"exception" | "instantiation"} kind */
  const entries = (kind) =>
    found[`${kind}s`].map(({ text, template, confidence }, index) => ({
      isAlternative: ALTERNATIVES.includes(template),
      element: make(
        "li",
        {},
        make("span", { class: "claim" }, text),
        make("span", { class: "confidence" }, `${percent(Math.min(confidence, 0.99))} sure`),
        markButtons({ generic, exemplar: text, kind, rank: index + 1, template }),
      ),
    }));
  /**
   * @param {string} title
   * @param {string} meaning
   * @param {{element: HTMLElement}[]} listed
   */
  const list = (title, meaning, listed) => {
    const elements = listed.map(({ element }) => element);
    return make(
      "div",
      {},
      make("h3", {}, `${title} `, make("span", { class: "hint" }, meaning)),
      listed.length
        ? make("ul", { class: "exemplars" }, elements)
        : hint(
            found.verdict === "fails" ? "None is listed." : "None was sure enough to list, though there may be some.",
          ),
    );
  };
  const exceptions = entries("exception");
  const lacking = exceptions.filter((it) => !it.isAlternative);
  const alternatives = exceptions.filter((it) => it.isAlternative);
  const instantiations = entries("instantiation");
  return [
    make(
      "div",
      { class: "lists" },
      list("Exceptions", "where it fails", lacking),
      list("Instantiations", "where it holds", instantiations),
      alternatives.length > 0 && list("Alternatives", "what is true besides", alternatives),
    ),
    exceptions.length + instantiations.length > 0 &&
      hint(
        "A model proposed these and says how sure it is of each; some are false. ",
        "Mark one ✓ if it is true and belongs in its list, or ✗ if not. Marks change no answer: they are kept under “Marks”.",
      ),
    ...notes(found.notes.filter((note) => !shown.includes(note) && !note.startsWith("no strength"))),
  ];
}

/** @param {Member} member */
function memberRow({ name, is_member, prevalence, verdict }) {
  const ruling = verdict ? VERDICTS[verdict].toLowerCase() : "not judged";
  const label = make(
    "span",
    {},
    `${name} `,
    make("span", { class: `ruling ${verdict}` }, ruling, is_member === false && "; not of this kind"),
  );
  return barRow(label, track(0, prevalence ?? 0), prevalence === null ? "–" : percent(prevalence), `${verdict}`);
}

/**
 * @param {Assessment} found
 * @param {string[]} shown The notes that other parts of the page have.
 */
export function memberChart(found, shown) {
  if (found.status !== "ok") return [fault(found.reason ?? "")];
  const { members = [] } = found;
  const remarks = notes(found.notes.filter((note) => !shown.includes(note)));
  if (!members.length) return remarks;
  const sure = members.filter(({ is_member, verdict }) => is_member !== false && verdict && verdict !== "unsure");
  const holding = sure.filter(({ verdict }) => verdict === "holds").length;
  return [
    sure.length > 0 && make("p", {}, `By a model’s estimate it holds of ${holding} of these ${sure.length} kinds.`),
    make("ul", { class: "bars members" }, members.map(memberRow)),
    hint(
      "These are any that you named, the exceptions, and the kinds that a model would name first. Each bar is the share ",
      "that it thinks the sentence true of; a member’s verdict also weighs the generic.",
    ),
    ...remarks,
  ];
}
