// The view that highlights the generics of a pasted text.

import { Task } from "./api.js";
import { byId, count, field, fill, make, notes, onSubmit, percent, waiting } from "./dom.js";
import { explain } from "./sentence.js";

/** @typedef {{start: number, end: number, text: string, quantifier: string, context: string, confidence: number}} Mined */

/**
 * @param {string} text
 * @param {Mined[]} found
 */
function highlighted(text, found) {
  // The server counts code points, and JavaScript's strings count UTF-16 units.
  const characters = [...text];
  const prose = make("div", { class: "prose" });
  let shown = 0;
  for (const { start, end, text: sentence, quantifier, context, confidence } of found) {
    const attributes = {
      href: "#sentence",
      class: quantifier === "gen" ? "generic" : "quantified",
      title: `${percent(confidence)} likely to generalise`,
    };
    const link = make("a", attributes, characters.slice(start, end).join(""));
    link.addEventListener("click", () => explain(sentence, context));
    prose.append(characters.slice(shown, start).join(""), link);
    shown = end;
  }
  prose.append(characters.slice(shown).join(""));
  return prose;
}

/** @param {Mined[]} found */
function legend(found) {
  if (!found.length) return make("p", {}, "No generic or quantified sentence was found.");
  const bare = found.filter(({ quantifier }) => quantifier === "gen").length;
  return make(
    "p",
    {},
    make("span", { class: "generic" }, count(bare, "bare generic")),
    " and ",
    make("span", { class: "quantified" }, count(found.length - bare, "quantified sentence")),
    ". Click one to explain it.",
  );
}

export function setUpText() {
  const task = new Task(byId("found"));
  onSubmit("text-form", () =>
    task.start(async () => {
      const text = field("document").value;
      task.place.hidden = false;
      fill(task.place, waiting("Reading"));
      const { results, warnings } = await task.ask("mine", [{ text }], {});
      fill(task.place, legend(results), ...notes(warnings), highlighted(text, results));
    }),
  );
}
