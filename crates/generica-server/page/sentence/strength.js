// Draws which quantifier a model finds most natural, and the tokens behind that.

import { barRow, hint, make, notes, track } from "../dom.js";
import { asSentence, percent } from "../words.js";

/** A token of this many nats gets the deepest shade. */
const HOTTEST = 12;

/** @param {string} quantifier */
const named = (quantifier) => (quantifier === "gen" ? "no quantifier" : `“${quantifier}”`);

/**
 * The probability of a token of the property, as a share of that under the winner.
 * @param {Strength} strength
 * @param {string} quantifier
 */
const naturalness = ({ surprisal, winner }, quantifier) => Math.exp(surprisal[winner] - surprisal[quantifier]);

/**
 * @param {Strength} strength
 * @param {Strength | undefined} plain The same sentence without its context, if it has one.
 * @param {Question} question
 */
export function strengthChart(strength, plain, { sense }) {
  if (strength.status !== "ok") return [make("p", {}, `No strength. ${asSentence(strength.reason ?? "")}`)];
  const { winner, near_tie, implicit } = strength;
  const model = strength.model.replace(/^[\w.-]+\/(?=[^/]+$)/, "");
  const before = plain?.status === "ok" ? plain : null;
  const bars = Object.entries(strength.surprisal).map(([quantifier, nats]) =>
    barRow(
      quantifier === "gen" ? "(none)" : quantifier,
      track(0, naturalness(strength, quantifier), before && naturalness(before, quantifier)),
      nats.toFixed(2),
      quantifier === winner ? "winner" : "",
    ),
  );
  const change =
    before?.winner === winner ? "keeps the winner" : `moves the winner from ${named(before?.winner ?? "")}`;
  return [
    make(
      "p",
      {},
      `A model finds the sentence most natural with ${named(winner)}${near_tie ? ", in a near tie" : ""}.`,
      winner === "gen" && ` Of the quantifiers, it prefers ${named(implicit)}.`,
    ),
    make("ul", { class: "bars" }, bars),
    hint(
      `The figures are how much “${strength.property}” surprises ${model}, in nats; the longest bar is the `,
      "most natural. This is its taste in wording, and no verdict: a false sentence has a winner too.",
    ),
    ...notes([
      ...strength.notes,
      ...(before ? [`the context ${change}. Ticks show the bars without it`] : []),
      ...(sense ? ["strength goes by the words alone, so it does not depend on the meaning that you chose"] : []),
    ]),
  ];
}

/** @param {Piece} piece */
const token = ({ text, surprisal, scored }) =>
  make(
    "span",
    {
      class: scored ? "token scored" : "token",
      style: `--share: ${percent(Math.min(1, (surprisal ?? 0) / HOTTEST))}`,
    },
    text.trim() || "·",
    make("small", {}, surprisal?.toFixed(2) ?? "–"),
  );

/** @param {Strength} strength */
export function tokenChart({ tokens }) {
  const variants = Object.values(tokens).map((pieces) => make("div", { class: "variant" }, pieces.map(token)));
  return [
    make("div", { class: "variants", tabindex: "0", role: "group", "aria-label": "Tokens" }, variants),
    hint("In nats; a deeper shade surprises the model more. Only the underlined tokens count."),
  ];
}
