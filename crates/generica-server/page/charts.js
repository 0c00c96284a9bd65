// Draws a sentence's verdict, prevalence, strength and tokens.

import { make, percent } from "./dom.js";

/**
 * @typedef {{text: string, surprisal: number | null, scored: boolean}} Piece
 * @typedef {object} Strength
 * @property {string} property
 * @property {Record<string, number>} surprisal
 * @property {string} winner
 * @property {number} margin
 * @property {boolean} near_tie
 * @property {string} implicit
 * @property {Record<string, Piece[]>} tokens
 * @typedef {{summary: string, baseline: number | null, prevalence?: number, low: number, high: number}} Assessment
 */

/** A token of this many nats gets the deepest shade. */
const HOTTEST = 12;

/** @param {string} quantifier */
const named = (quantifier) => (quantifier === "gen" ? "the bare generic" : `“${quantifier}”`);

/**
 * The probability of a token of the property, as a share of that under the winner.
 * @param {Strength} strength
 * @param {string} quantifier
 */
const naturalness = ({ surprisal, winner }, quantifier) => Math.exp(surprisal[winner] - surprisal[quantifier]);

/**
 * @param {Strength} strength
 * @param {Strength | null} plain The same sentence without its context, if it has one.
 */
export function strengthChart(strength, plain) {
  const { winner, margin, near_tie, implicit } = strength;
  const bars = Object.entries(strength.surprisal).map(([quantifier, nats]) =>
    make(
      "div",
      { class: quantifier === winner ? "bar-row winner" : "bar-row" },
      make("span", {}, quantifier === "gen" ? "(bare)" : quantifier),
      make(
        "div",
        { class: "track" },
        make("div", { class: "fill", style: `width: ${percent(naturalness(strength, quantifier))}` }),
        plain && make("div", { class: "tick", style: `left: ${percent(naturalness(plain, quantifier))}` }),
      ),
      make("span", { class: "number" }, nats.toFixed(2)),
    ),
  );
  const verdict = `Most natural: ${named(winner)}, by ${margin.toFixed(2)}${near_tie ? " (a near tie)" : ""}.`;
  const change = plain?.winner === winner ? "keeps the winner" : `moves the winner from ${named(plain?.winner ?? "")}`;
  return [
    make("p", { class: "verdict" }, verdict, winner === "gen" && ` Of the rest: ${named(implicit)}.`),
    ...bars,
    make("p", { class: "hint" }, `Surprisal of “${strength.property}” in nats. The longest bar is the most natural.`),
    make("p", { class: "hint" }, "This is a model’s taste in wording: it measures the model, not the world."),
    plain && make("p", { id: "shift", class: "note" }, `The context ${change}. Ticks show the bars without it.`),
  ];
}

/** @param {Strength} strength */
export function tokenChart({ tokens }) {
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
  return [
    make(
      "div",
      { class: "variants" },
      ...Object.values(tokens).map((pieces) => make("div", { class: "variant" }, ...pieces.map(token))),
    ),
    make("p", { class: "hint" }, "In nats; a deeper shade is more surprising. Only the underlined tokens count."),
  ];
}

/** @param {Assessment} assessment */
export function prevalenceChart({ summary, baseline, prevalence, low, high }) {
  const verdict = make("p", { class: "verdict" }, summary);
  if (prevalence === undefined) return [verdict];
  const others = baseline === null ? "" : `; among comparable kinds, ${percent(baseline)}`;
  return [
    verdict,
    make(
      "p",
      {},
      `About ${percent(prevalence)} of them, by a model’s estimate. `,
      make("span", { class: "hint" }, `80% interval: ${percent(low)} to ${percent(high)}${others}`),
    ),
    make(
      "div",
      { class: "track" },
      make("div", { class: "fill", style: `left: ${percent(low)}; right: ${percent(1 - high)}` }),
      make("div", { class: "tick", style: `left: ${percent(prevalence)}` }),
    ),
    make("div", { class: "scale hint" }, ...["none", "half", "all"].map((name) => make("span", {}, name))),
  ];
}
