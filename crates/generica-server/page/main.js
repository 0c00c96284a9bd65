// Switches between the views, and asks for the token if the server wants one.

import { keepToken, Refusal, request } from "./api.js";
import { byId, field, onSubmit } from "./dom.js";
import { setUpFile } from "./file.js";
import { showMarks } from "./marks.js";
import { setUpSentence } from "./sentence.js";
import { setUpText } from "./text.js";

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.getAttribute("href") === location.hash) ?? links[0];
  for (const link of links) {
    byId(`view-${link.getAttribute("href")?.slice(1)}`).hidden = link !== current;
    if (link === current) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  showMarks();
}

/** Returns whether the server let us in. */
async function greet() {
  try {
    const { version, model } = await (await request("api/v1/status")).json();
    byId("about").textContent = `Generica ${version}, scoring with ${model}`;
    byId("token-form").hidden = true;
    return true;
  } catch (error) {
    byId("token-form").hidden = !(error instanceof Refusal && error.status === 401);
    return false;
  }
}

setUpSentence();
setUpText();
setUpFile();
onSubmit("token-form", async () => {
  // A header cannot hold other characters, and no token has any.
  keepToken(field("token").value.replace(/[^!-~]/g, ""));
  byId("token-fault").textContent = (await greet()) ? "" : "That is not the token.";
});
addEventListener("hashchange", showView);
showView();
byId("sentence").focus();
greet();
