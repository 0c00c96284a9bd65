// Shows how the sentence was read, and takes corrections. Each becomes a part of the address.

import { ask } from "../address.js";
import { button, byId, field, fill, make, on, onSubmit } from "../dom.js";
import { state, watch } from "../state.js";
import { asSentence } from "../words.js";

/**
 * Asks again with this `change`, and with whatever context has been typed.
 * @param {Partial<Question>} change
 */
export function correct(change) {
  ask({ ...state.question, context: field("context").value, ...change });
}

/**
 * The server straightens quotes and dashes, which keeps every character in its place.
 * @param {string} text
 */
const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, (mark) => " ".repeat(mark.length));

function showWords() {
  const text = state.question?.text ?? "";
  const property = state.question?.property || state.strength.value?.[0].property || "";
  const start = property ? letters(text).lastIndexOf(letters(property)) : Number.NaN;
  const word = (/** @type {RegExpExecArray} */ { 0: spelling, index }) => {
    const isScored = start >= 0 && index + spelling.length > start && index < start + property.length;
    const attributes = { class: "word", "aria-pressed": `${isScored}`, "data-key": `${index}` };
    return button(attributes, () => correct({ property: text.slice(index).replace(/[\s.!?…]+$/u, "") }), spelling);
  };
  fill("words", [...text.matchAll(/\S+/g)].map(word));
}

function showSenses() {
  const { question, senses, explanation } = state;
  const inUse = question?.sense || explanation.value?.sense;
  const choice = (/** @type {Values["senses"][0]} */ { id, gloss }) =>
    button(
      { "aria-pressed": `${id === inUse}`, "data-key": id },
      () => correct({ sense: id }),
      `${gloss} `,
      make("span", { class: "hint" }, id),
    );
  byId("sense-part").hidden = !senses.value?.length;
  fill("senses", senses.value?.map(choice));

  const gloss = senses.value?.find(({ id }) => id === inUse)?.gloss;
  const corrections = [
    gloss && `the subject means “${gloss}”${question?.sense ? ", as you chose" : ""}`,
    question?.property && `you chose to score “${question.property}”`,
    question?.context.trim() && "it has a context",
  ].filter(Boolean);
  fill("read-as", corrections.length > 0 && asSentence(corrections.join("; ")));
}

export function setUpReading() {
  onSubmit("context-form", () => correct({}));
  on("uncorrect", "click", () => {
    byId("reading-title").focus();
    correct({ context: "", property: "", sense: "" });
  });
  watch(["question"], () => {
    const { context = "", property, sense } = state.question ?? {};
    field("context").value = context;
    byId("uncorrect").hidden = !(context || property || sense);
  });
  watch(["question", "strength"], showWords);
  watch(["question", "senses", "explanation"], showSenses);
}
