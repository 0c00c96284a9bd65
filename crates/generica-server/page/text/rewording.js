// Puts rewordings into a text. They are of a claim without its markup and citations, which must stay.

/** @param {string} text */
const tokens = (text) => text.match(/[\p{L}\p{M}\p{N}]+|\s+|./gu) ?? [];

/**
 * For each of `from`, the place of its partner in `to`, or -1: a longest common subsequence.
 * @param {string[]} from
 * @param {string[]} to
 */
function partners(from, to) {
  const isSame = (/** @type {number} */ i, /** @type {number} */ j) => from[i].trim() === to[j].trim();
  // Words count for more than the spaces and marks between them.
  const worth = (/** @type {number} */ i) => (/[\p{L}\p{N}]/u.test(from[i]) ? 3 : 1);
  const best = Array.from({ length: from.length + 1 }, () => new Uint16Array(to.length + 1));
  for (let i = from.length - 1; i >= 0; i--) {
    for (let j = to.length - 1; j >= 0; j--) {
      best[i][j] = isSame(i, j) ? best[i + 1][j + 1] + worth(i) : Math.max(best[i + 1][j], best[i][j + 1]);
    }
  }
  let j = 0;
  return from.map((_, i) => {
    while (j < to.length && !isSame(i, j) && best[i][j + 1] > best[i + 1][j]) j++;
    return j < to.length && isSame(i, j) ? j++ : -1;
  });
}

/**
 * Makes in `typed` the changes that turn `claim` into `rewording`.
 * @param {string} typed The claim as it stands in the text.
 * @param {string} claim
 * @param {string} rewording
 */
export function reword(typed, claim, rewording) {
  const [result, old, wanted] = [typed, claim, rewording].map(tokens);
  const [places, kept] = [partners(old, result), partners(old, wanted)];
  // A word that is spelt otherwise in the text, as one hyphenated across lines, cannot be followed.
  if (places.includes(-1)) return rewording;
  let written = 0;
  old.forEach((_, i) => {
    const upTo = kept.slice(i).find((place) => place >= 0) ?? wanted.length;
    const added = wanted.slice(written, upTo).join("");
    result[places[i]] = kept[i] < 0 ? added : added + result[places[i]];
    written = kept[i] < 0 ? upTo : upTo + 1;
  });
  return result.join("") + wanted.slice(written).join("");
}

/**
 * The text in pieces: each claim as it now reads, and what lies between the claims.
 * @param {string} text
 * @param {Claim[]} claims
 * @param {State["accepted"]} accepted
 */
export function pieces(text, claims, accepted) {
  // The server counts code points, and JavaScript's strings count UTF-16 units.
  const characters = [...text];
  /** @type {{text: string, claim?: Claim}[]} */
  const found = [];
  let done = 0;
  for (const claim of claims) {
    const typed = characters.slice(claim.start, claim.end).join("");
    const rewording = accepted[claim.start];
    found.push(
      { text: characters.slice(done, claim.start).join("") },
      { text: rewording ? reword(typed, claim.text, rewording) : typed, claim },
    );
    done = claim.end;
  }
  return [...found, { text: characters.slice(done).join("") }];
}
