// Asks for the server's token, whenever the server refuses the one at hand.

import { byId, field, onSubmit } from "./dom.js";
import { state, update, watch } from "./state.js";

/** The requests that wait for it. @type {{resolve: () => void, reject: (cause: Error) => void}[]} */
const waiting = [];

/** @returns {Promise<void>} */
export function askForToken() {
  update({ lock: state.token ? "refused" : "missing" });
  return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
}

export function setUpToken() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("lock"));
  watch(["lock"], () => {
    byId("token-refused").hidden = state.lock !== "refused";
    if (!state.lock) dialog.close();
    else if (!dialog.open) dialog.showModal();
  });
  onSubmit("token-form", () => {
    // A header cannot hold other characters, and no token has any.
    update({ token: field("token").value.replace(/[^!-~]/g, ""), lock: null });
    field("token").value = "";
    for (const { resolve } of waiting.splice(0)) resolve();
  });
  dialog.addEventListener("cancel", () => {
    update({ lock: null });
    for (const { reject } of waiting.splice(0)) reject(new Error("this server answers only with its token"));
  });
}
