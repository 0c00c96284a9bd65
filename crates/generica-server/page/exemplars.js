// Lists a generic's exceptions and instantiations.

import { make, percent } from "./dom.js";
import { markButtons } from "./marks.js";

/**
 * @typedef {{text: string, template: string, source: string, confidence: number}} Exemplar
 * @typedef {{sense: string | null, exceptions: Exemplar[], instantiations: Exemplar[]}} Exemplars
 */

/** The templates whose exceptions have something else, as opposed to lacking the property. */
const ALTERNATIVES = ["t1", "t2"];

/**
 * @param {string} generic
 * @param {Exemplars} found
 */
export function exemplarLists(generic, found) {
  /**
   * @param {string} title
   * @param {string} meaning
   * @param {"exception" | "instantiation"} kind
   * @param {(exemplar: Exemplar) => boolean} belongs
   */
  const list = (title, meaning, kind, belongs) => {
    const items = found[`${kind}s`].flatMap((exemplar, index) => {
      const { text, template, source, confidence } = exemplar;
      const item = make(
        "li",
        {},
        make("span", { class: "claim" }, text),
        make("span", { class: "confidence", title: `Template ${template}, source ${source}` }, percent(confidence)),
        ...markButtons({ generic, exemplar: text, kind, rank: index + 1, template }),
      );
      return belongs(exemplar) ? [item] : [];
    });
    return make(
      "div",
      {},
      make("h3", {}, `${title} `, make("span", { class: "hint" }, meaning)),
      items.length ? make("ul", { class: "exemplars" }, ...items) : make("p", { class: "hint" }, "None was found."),
    );
  };
  return [
    make(
      "div",
      { class: "lists" },
      list("Exceptions", "that lack the property", "exception", ({ template }) => !ALTERNATIVES.includes(template)),
      list("Alternatives", "to the property", "exception", ({ template }) => ALTERNATIVES.includes(template)),
      list("Instantiations", "where it holds", "instantiation", () => true),
    ),
    make("p", { class: "hint" }, "A model wrote these, and some are false. The percentage is its confidence."),
  ];
}
