// The two buttons beside an exemplar.

import { button, make } from "../dom.js";
import { state } from "../state.js";
import { byKey, keyOf, setMark } from "./store.js";

const ANSWERS = /** @type {const} */ ([
  ["yes", "✓", "Right"],
  ["no", "✗", "Wrong"],
]);

/**
 * @param {Item} item
 * @param {Mark["answer"] | undefined} given
 */
export function markButtons(item, given = byKey(state.marks.value ?? []).get(keyOf(item))?.answer) {
  const buttons = ANSWERS.map(([answer, sign, name]) => {
    const attributes = {
      class: `mark ${answer}`,
      title: name,
      "data-key": `${answer} ${keyOf(item)}`,
      "aria-label": `${name}: ${item.exemplar}`,
      "aria-pressed": `${given === answer}`,
    };
    // A press does what the button shows, whatever another tab has done meanwhile.
    return button(attributes, () => setMark(item, given === answer ? null : answer), sign);
  });
  return make("span", { class: "marks" }, buttons);
}
