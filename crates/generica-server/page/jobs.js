// Runs work on the server, and keeps its progress and its outcome in the state.

import { request } from "./api.js";
import { button, fault, make } from "./dom.js";
import { update } from "./state.js";
import { messageOf, percent } from "./words.js";

/** In milliseconds. */
const BETWEEN_POLLS = 600;

/** @type {Map<keyof Values, AbortController>} */
const running = new Map();

/**
 * Ends these jobs, on the server too, and forgets what they gave.
 * @param {...keyof Values} slots
 */
export function stop(...slots) {
  for (const slot of slots) running.get(slot)?.abort();
  update(Object.fromEntries(slots.map((slot) => [slot, {}])));
}

/**
 * Takes the place of the job that was in `slot`.
 * @template {keyof Values} Slot
 * @param {Slot} slot
 * @param {(post: Post) => Promise<Values[Slot]>} work
 */
export async function perform(slot, work) {
  running.get(slot)?.abort();
  const controller = new AbortController();
  running.set(slot, controller);
  const { signal } = controller;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const show = (/** @type {Job<Values[Slot]>} */ job) => signal.aborted || update({ [slot]: job });
  const headers = { "generica-request": id };

  show({ progress: { done: 0, total: 0, download: null } });
  // If the server is gone, the work itself says so.
  poll(id, signal, (progress) => show({ progress })).catch(() => {});
  try {
    show({ value: await work((path, body) => request(path, { method: "POST", body, headers, signal })) });
  } catch (error) {
    show({ fault: messageOf(error) });
  } finally {
    controller.abort();
  }
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(progress: Progress) => void} report
 */
async function poll(id, signal, report) {
  let last = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, BETWEEN_POLLS));
    const text = await (await request(`page/progress/${id}`, { signal })).text();
    if (text !== last) report(JSON.parse(text));
    last = text;
  }
}

/**
 * What to show of a job that is under way or has failed.
 * @param {Job<unknown>} job
 * @param {{doing: string, units?: string, retry: () => void}} how
 */
export function standing({ progress, fault: message }, { doing, units, retry }) {
  if (message) return [fault(message), button({ "data-key": "retry" }, retry, "Try again")];
  if (!progress) return [];
  const { done, total, download } = progress;
  /** @type {[string, number | null]} */
  let [label, share] = [`${doing}…`, null];
  if (download) {
    const size = `${(download.bytes / 1e9).toFixed(1)} GB`;
    [label, share] = [
      `Downloading ${download.name} (${size}), only this once: ${percent(download.share)}`,
      download.share,
    ];
  } else if (units && total > 1) {
    [label, share] = [`${doing}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")} ${units}`, done / total];
  }
  return [make("label", { class: "waiting" }, label, make("progress", share === null ? {} : { value: `${share}` }))];
}
