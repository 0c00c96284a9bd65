// Draws a reviewed text, with each finding beside its paragraph.

import { addressOf } from "../address.js";
import { button, byId, make } from "../dom.js";
import { state, update } from "../state.js";
import { pieces } from "./rewording.js";

/** @type {Record<string, string>} */
const FLAGS = {
  absolute: "Absolute",
  people: "About people",
  has_exceptions: "Has exceptions",
  minority: "True of a minority",
  doubtful: "Doubtful",
  wider_than_source: "Wider than its source",
};

/**
 * @param {Claim} claim
 * @param {string} rewording
 */
function suggestion({ start }, rewording) {
  const isAccepted = state.accepted[start] === rewording;
  const toggle = () => {
    const { [start]: _, ...others } = state.accepted;
    update({ accepted: isAccepted ? others : { ...others, [start]: rewording } });
  };
  const action = isAccepted ? "Undo" : "Accept";
  const attributes = { class: "chip", "data-key": `${start} ${rewording}`, "aria-label": `${action}: ${rewording}` };
  return make("p", { class: "suggestion" }, make("i", {}, rewording), button(attributes, toggle, action));
}

/**
 * @param {Claim} claim
 * @param {number} number
 */
function finding(claim, number) {
  const { flags = [], reasons = [], suggestions = [], source_text } = claim;
  const isAccepted = claim.start in state.accepted;
  return make(
    "div",
    {
      id: `finding-${number}`,
      class: isAccepted ? "finding accepted" : "finding",
      role: "group",
      tabindex: "-1",
      "aria-label": `Finding ${number}`,
    },
    make("p", { class: "hint" }, make("b", {}, `${number}`), isAccepted ? " Reworded from “" : " “", claim.text, "”"),
    flags.map((flag, index) => make("p", {}, make("b", {}, `${FLAGS[flag]}. `), reasons[index])),
    flags.includes("wider_than_source") && make("p", {}, "The source says: ", make("q", {}, source_text)),
    suggestions.map((rewording) => suggestion(claim, rewording)),
  );
}

/**
 * @param {Claim} claim
 * @param {string} text
 */
function highlight(claim, text) {
  const rewording = state.accepted[claim.start];
  const href = addressOf({ text: rewording ?? claim.text, context: claim.context });
  const kind = rewording ? "reworded" : claim.flags?.length ? "flagged" : "generic";
  return make("a", { href, class: kind, "data-key": `${claim.start}` }, text);
}

/** @param {number} number */
function pointer(number) {
  const attributes = { class: "pointer", "aria-label": `Go to finding ${number}`, "data-number": `${number}` };
  return button(attributes, () => byId(`finding-${number}`).focus());
}

/**
 * @param {string} text
 * @param {Claim[]} claims
 */
export function paragraphs(text, claims) {
  // Where empty lines part the paragraphs, a lone line break is only wrapping.
  const boundary = /\S\s*\n\s*\n\s*\S/.test(text) ? /\s*\n\s*\n/ : /\s*\n/;
  const fresh = () => ({ prose: make("p", { class: "prose" }), margin: make("div", { class: "margin" }) });
  let last = fresh();
  const all = [last];
  let number = 0;
  for (const piece of pieces(text, claims, state.accepted)) {
    if (piece.claim) {
      last.prose.append(highlight(piece.claim, piece.text));
      if (!piece.claim.flags?.length) continue;
      last.prose.append(pointer(++number));
      last.margin.append(finding(piece.claim, number));
      continue;
    }
    const [rest, ...later] = piece.text.split(boundary);
    last.prose.append(rest);
    for (const opening of later) {
      last = fresh();
      last.prose.append(opening);
      all.push(last);
    }
  }
  const filled = all.filter(({ prose }) => prose.textContent?.trim());
  return filled.map(({ prose, margin }) => make("div", { class: "paragraph" }, prose, margin));
}
