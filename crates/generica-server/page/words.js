// Puts numbers and the server's messages into the page's words.

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * A message as a sentence. One that opens with a file's name keeps its letters.
 * @param {string} text
 */
export function asSentence(text) {
  const opened = /^\S*\.\w/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.?!]$/.test(opened) ? opened : `${opened}.`;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Leaves out the advice that only a command line can follow.
 * @param {string} message
 */
export const withoutFlags = (message) => message.replace(/; [^;]*(?<![^ ])--[a-z][^;]*/g, "");

/** @type {Record<Verdict, string>} */
export const VERDICTS = { holds: "Holds", fails: "Does not hold", unsure: "Unsure" };
