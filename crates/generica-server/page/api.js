// Talks to the server.

import { fault, fill, percent } from "./dom.js";

/**
 * @typedef {{text: string, context?: string, property?: string, sense?: string}} Sentence
 * @typedef {{status: "ok" | "skipped" | "error", reason?: string, notes: string[]}} Outcome
 * @typedef {{done: number, total: number, download: {name: string, share: number} | null}} Progress
 */

const TOKEN = "generica.token";

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

export class Refusal extends Error {
  status = 0;
}

/**
 * @param {string} path
 * @param {RequestInit} init
 */
export async function request(path, init = {}) {
  const headers = new Headers(init.headers);
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted ? error : new Error("the server does not answer. Is “generica serve” still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: { message: response.statusText } }));
  throw Object.assign(new Refusal(body.error.message), { status: response.status });
}

/** One piece of work for one part of the page. Starting the next stops it, on the server too. */
export class Task {
  #controller = new AbortController();
  #id = "";

  /** @param {HTMLElement} place Where progress and failure are shown. */
  constructor(place) {
    this.place = place;
  }

  stop() {
    this.#controller.abort();
    this.place.classList.remove("stale");
    this.place.removeAttribute("aria-busy");
  }

  /** @param {() => Promise<void>} work */
  async start(work) {
    this.stop();
    this.#controller = new AbortController();
    this.#id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const { signal } = this.#controller;
    const watch = setInterval(() => this.#showProgress(signal).catch(() => {}), 700);
    this.place.setAttribute("aria-busy", "true");
    try {
      await work();
    } catch (error) {
      if (!signal.aborted) fill(this.place, fault(error instanceof Error ? error.message : String(error)));
    } finally {
      clearInterval(watch);
      if (!signal.aborted) this.stop();
    }
  }

  /**
   * @param {string} path
   * @param {BodyInit} body
   */
  post(path, body) {
    const headers = { "generica-request": this.#id };
    return request(path, { method: "POST", body, headers, signal: this.#controller.signal });
  }

  /**
   * @param {string} command
   * @param {Sentence[]} sentences
   * @param {Record<string, unknown>} options
   */
  async ask(command, sentences, options = {}) {
    const response = await this.post(`api/v1/${command}`, JSON.stringify({ sentences, options }));
    return response.json();
  }

  /** @param {AbortSignal} signal */
  async #showProgress(signal) {
    /** @type {Progress} */
    const { done, total, download } = await (await request(`page/progress/${this.#id}`, { signal })).json();
    const [label, bar] = [this.place.querySelector(".waiting span"), this.place.querySelector("progress")];
    if (!(label instanceof HTMLElement) || !bar) return;
    label.dataset.usual ??= label.textContent ?? "";
    if (download) {
      label.textContent = `Downloading ${download.name}, once: ${percent(download.share)}`;
      bar.value = download.share;
    } else if (total > 1) {
      label.textContent = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} rows`;
      bar.value = done / total;
    } else {
      label.textContent = label.dataset.usual;
      bar.removeAttribute("value");
    }
  }
}
