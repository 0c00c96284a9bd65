// Draws a sentence's strength, tokens and prevalence.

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
 * @typedef {{prevalence: number, low: number, high: number}} Prevalence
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
  const change =
    plain?.winner === winner ? "keeps the verdict" : `moves the verdict from ${named(plain?.winner ?? "")}`;
  return [
    make("p", { class: "verdict" }, verdict, winner === "gen" && ` Of the rest: ${named(implicit)}.`),
    ...bars,
    make("p", { class: "hint" }, `Surprisal of “${strength.property}” in nats. The longest bar is the most natural.`),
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

/** @param {Prevalence} estimate */
export function prevalenceChart({ prevalence, low, high }) {
  return [
    make(
      "p",
      { class: "verdict" },
      `About ${percent(prevalence)} of them. `,
      make("span", { class: "hint" }, `80% interval: ${percent(low)} to ${percent(high)}`),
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
