// Talks to the server.

import { state } from "./state.js";
import { askForToken } from "./token.js";

/**
 * If the server wants another token, this waits for the user to give it, and asks again.
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
export async function request(path, init = {}) {
  const { token } = state;
  const headers = new Headers(init.headers);
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error("the server does not answer. Is “generica serve” still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (token === state.token) await askForToken();
    return request(path, init);
  }
  const body = await response.json().catch(() => null);
  const { code, message = `the server answered ${response.status} ${response.statusText}` } = body?.error ?? {};
  throw new Error(message, { cause: code });
}

/**
 * @param {Post} post
 * @param {string} command
 * @param {object[]} sentences
 * @param {object} options
 */
export async function call(post, command, sentences, options = {}) {
  return (await post(`api/v1/${command}`, JSON.stringify({ sentences, options }))).json();
}
