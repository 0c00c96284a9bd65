// The view of one sentence. The quick answers come first, and then `explain` has the last word.

import { addressOf, ask } from "../address.js";
import { call } from "../api.js";
import { byId, field, fill, on, onSubmit } from "../dom.js";
import { perform, standing, stop } from "../jobs.js";
import { complain, state, tell, watch } from "../state.js";
import { exemplarLists, memberChart } from "./cases.js";
import { correct, setUpReading } from "./reading.js";
import { setUpRecent } from "./recent.js";
import { strengthChart, tokenChart } from "./strength.js";
import { prevalenceChart, verdictInWords } from "./verdict.js";

/**
 * @param {Post} post
 * @param {Question} question
 * @param {string} command
 */
const put = async (post, { text, context, property, sense, members }, command) =>
  (await call(post, command, [{ text, context, property, sense, members }])).results[0];

/**
 * A server with an endpoint, or a model without a probe, refuses `prevalence`, though not `explain`.
 * @param {Post} post
 * @param {Question} question
 */
const assess = (post, question) =>
  put(post, question, "prevalence").catch((error) =>
    error.cause === "bad_options" || error.message.includes("no probe is built in")
      ? put(post, question, "explain")
      : Promise.reject(error),
  );

/** The exceptions are among them, or the chart could hold of all beside a verdict that names one. */
function askMembers() {
  const { question, assessment, explanation } = state;
  const lacking = (explanation.value?.exceptions ?? []).filter(({ template }) => template === "t4");
  const members = [question?.members, ...lacking.map(({ subtype }) => subtype), "known"].join();
  if (!question) return;
  const extended = { ...question, members };
  // With `--model`, `prevalence` may have asked another model than the one whose verdict is shown.
  const isSameModel = assessment.value?.rank_model === explanation.value?.rank_model;
  perform("members", (post) => (isSameModel ? assess(post, extended) : put(post, extended, "explain")));
}

/** The question whose answers are in the state, without its members. @type {Question | null} */
let asked = null;

async function answer() {
  stop("senses", "assessment", "explanation", "members", "strength");
  asked = state.question && { ...state.question, members: "" };
  const question = asked;
  if (!question) return;
  const { text, context, property } = question;
  const scored = [{ text, property, context }, ...(context.trim() ? [{ text, property }] : [])];
  perform("senses", async (post) => (await post("page/senses", text)).json());
  await Promise.all([
    perform("assessment", (post) => assess(post, question)),
    perform("strength", async (post) => (await call(post, "quantify", scored, { tokens: true })).results),
  ]);
  const { value: quick } = state.assessment;
  if (asked !== question || !quick?.verdict) return;
  await perform("explanation", async (post) => ("exceptions" in quick ? quick : put(post, question, "explain")));
  if (asked === question) askMembers();
}

function followQuestion() {
  const { question, members } = state;
  field("sentence-text").value = question?.text ?? "";
  field("member-names").value = question?.members ?? "";
  byId("examples").hidden = Boolean(question);
  byId("results").hidden = !question;
  const isSame = addressOf({ ...question, members: "" }) === addressOf(asked);
  if (isSame && (members.value || members.progress)) askMembers();
  else answer();
}

/** @param {string} doing */
const how = (doing) => ({ doing, retry: answer });

function showVerdict() {
  const { assessment, explanation, question } = state;
  const found = explanation.value?.verdict ? explanation.value : assessment.value;
  const said = question && found && verdictInWords(found, assessment.value?.notes ?? [], question);
  fill("verdict", said || standing(assessment, how("Weighing the sentence")));
  byId("prevalence-card").hidden = !found?.verdict;
  if (found?.verdict) fill("prevalence", prevalenceChart(found));
}

function showCases() {
  const { assessment, explanation, strength, question } = state;
  const found = explanation.value;
  byId("cases-card").hidden = byId("members-card").hidden = !assessment.value?.verdict;
  const shown = [assessment.value, strength.value?.[0]].flatMap((outcome) => outcome?.notes ?? []);
  const lists = found && question && exemplarLists(question.text, found, shown);
  fill("cases", lists || standing(explanation, how("Proposing cases, and checking which are true")));
}

function showMembers() {
  const { assessment, members } = state;
  const shown = assessment.value?.notes ?? [];
  fill("members", members.value ? memberChart(members.value, shown) : standing(members, how("Asking about each")));
}

function showStrength() {
  const [found, plain] = state.strength.value ?? [];
  const chart = found && state.question && strengthChart(found, plain, state.question);
  fill("strength", chart || standing(state.strength, how("Scoring")));
  byId("token-part").hidden = !found?.tokens;
  fill("tokens", found?.tokens && tokenChart(found));
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(new URL(addressOf(state.question), location.href).href);
    tell("The link is copied. It opens this result for anyone who can reach this server.");
  } catch {
    complain("This browser does not let the page copy. The link is in its address bar.");
  }
}

export function setUpSentence() {
  onSubmit("sentence-form", () => {
    const text = field("sentence-text").value.trim().normalize();
    if (text === state.question?.text) correct({});
    else if (text) ask({ text });
  });
  onSubmit("members-form", () => correct({ members: field("member-names").value }));
  on("copy-link", "click", copyLink);
  for (const example of byId("examples").querySelectorAll("a")) {
    example.href = addressOf({ text: example.textContent ?? "" });
  }
  setUpReading();
  setUpRecent();
  watch(["question"], followQuestion);
  watch(["assessment", "explanation"], showVerdict);
  watch(["assessment", "explanation", "marks"], showCases);
  watch(["members"], showMembers);
  watch(["strength"], showStrength);
}
