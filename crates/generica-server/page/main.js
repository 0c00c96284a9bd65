// Starts the page.

import { setUpAddress } from "./address.js";
import { request } from "./api.js";
import { byId, fill, on } from "./dom.js";
import { setUpDrop } from "./drop.js";
import { setUpFile } from "./file/view.js";
import { setUpKeeping } from "./kept.js";
import { setUpMarks } from "./marks/view.js";
import { setUpSentence } from "./sentence/view.js";
import { state, update, watch } from "./state.js";
import { setUpText } from "./text/view.js";
import { setUpToken } from "./token.js";

/** How long good news is shown, in milliseconds. A fault stays until it is dismissed. */
const NOTICE_TIME = 5000;

function setUpNotice() {
  on("dismiss", "click", () => update({ notice: null }));
  watch(["notice"], () => {
    const { notice } = state;
    fill("notice-text", notice?.text);
    byId("notice").className = notice ? "shown" : "";
    byId("dismiss").hidden = !notice;
    if (notice && !notice.isFault) setTimeout(() => state.notice === notice && update({ notice: null }), NOTICE_TIME);
  });
}

async function greet() {
  const { version } = await (await request("api/v1/status")).json();
  fill("about", `Generica ${version}`);
}

setUpKeeping();
setUpNotice();
setUpToken();
setUpMarks();
setUpSentence();
setUpText();
setUpFile();
setUpDrop();
setUpAddress();
if (!state.question) byId("sentence-text").focus();
// Any other request says what is wrong, where it matters.
greet().catch(() => {});
