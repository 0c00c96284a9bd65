// Everything that the page knows. Views change it through `update`, and are drawn through `watch`.

/** @type {Readonly<State>} */
export const state = {
  view: "sentence",
  scrolled: {},
  token: "",
  lock: null,
  notice: null,

  question: null,
  recent: [],
  senses: {},
  assessment: {},
  explanation: {},
  members: {},
  strength: {},

  draft: { name: "", text: "" },
  source: "",
  opening: {},
  isReviewing: false,
  mined: {},
  review: {},
  accepted: {},

  upload: null,
  reading: {},
  order: { command: "prevalence", format: "xlsx" },
  preview: {},
  run: {},

  marks: {},
};

/** @type {{names: (keyof State)[], react: () => void}[]} */
const watchers = [];

/** @param {Partial<State>} change */
export function update(change) {
  Object.assign(state, change);
  for (const { names, react } of watchers) {
    if (names.some((name) => name in change)) react();
  }
}

/**
 * Calls `react` now, and whenever one of `names` is updated.
 * @param {(keyof State)[]} names
 * @param {() => void} react
 */
export function watch(names, react) {
  watchers.push({ names, react });
  react();
}

/** @param {string} text */
export const tell = (text) => update({ notice: { text, isFault: false } });

/** @param {string} text */
export const complain = (text) => update({ notice: { text, isFault: true } });
