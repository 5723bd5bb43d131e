// Taking a picture from the user, and telling what the search found.

import { call, chosenTags, narrowed } from "./api.js";
import { byId, html, report } from "./dom.js";
import { VERDICTS, sheet, tile, verdict } from "./pages.js";

const CANDIDATES = 6;
const NOTES = { match: "match", similar: "similar", unconfirmed: "not confirmed" };
const AMBIGUOUS = ["On more than one page", "Several pages share what your picture shows. Unless they are copies, a picture of more of the page tells them apart."];

let limit;
let asked = null;
let running = null;

function yourPicture() {
  const { file, url } = asked;
  // Browsers cannot draw every format that the server reads.
  const image = html("img", { src: url, alt: "Your picture", error: () => image.replaceWith(html("p", {}, file.name)) });
  return html("div", { class: "query" }, image);
}

function withoutPage(kind, title, explanation) {
  return html(
    "div",
    { class: `sheet lone card ${kind === "searching" ? "busy" : ""}` },
    html("div", { class: "about" }, verdict(kind, title, explanation)),
    html("div", { class: "stage" }, yourPicture()),
  );
}

function candidates(title, hits) {
  if (!hits.length) return [];
  const tiles = hits.slice(0, CANDIDATES).map((hit) => tile(hit, NOTES[hit.verdict]));
  return [html("h2", { class: "label" }, title), html("ul", { class: "shelf" }, ...tiles)];
}

async function told({ hits, ambiguous, reason }) {
  if (reason) return [withoutPage("unconfirmed", "Nothing to go on", `${reason[0].toUpperCase()}${reason.slice(1)}.`)];
  const [best, ...others] = hits;
  if (!best || (best.verdict === "unconfirmed" && !ambiguous)) {
    const where = chosenTags.size ? "No page with the chosen tags" : "No stored page";
    const advice = `${where} could be confirmed. If it should be here, try a sharper picture that takes in more of the page.`;
    return [withoutPage("unconfirmed", "Not found in the library", advice), ...candidates("Nearest pages, none confirmed", hits)];
  }
  const heading = ambiguous ? verdict("ambiguous", ...AMBIGUOUS) : verdict(best.verdict, ...VERDICTS[best.verdict]);
  const page = await sheet(best, heading, html("p", { class: "label" }, "Your picture"), yourPicture());
  page.classList.add("card");
  return [page, ...candidates("Other candidates", others)];
}

/** Search with the latest picture, if there is one. A newer search replaces one that is under way. */
export async function search() {
  if (!asked) return;
  running?.abort();
  const { signal } = (running = new AbortController());
  byId("search").classList.add("asked");
  byId("answer").replaceChildren(withoutPage("searching", "Searching…", "Looking through the library."));
  let answer;
  try {
    if (asked.file.size > limit) throw new Error(`The file is larger than ${byId("limit").textContent}.`);
    const body = new FormData();
    body.append("picture", asked.file);
    answer = await told(await call(narrowed("api/search", { top: CANDIDATES + 1 }), { method: "POST", body, signal }));
  } catch (error) {
    answer = [withoutPage("failed", "Could not search", error.message)];
  }
  if (!signal.aborted) byId("answer").replaceChildren(...answer);
}

function take(file) {
  if (!file) return;
  if (asked) URL.revokeObjectURL(asked.url);
  asked = { file, url: URL.createObjectURL(file) };
  report(null);
  byId("viewer").close();
  location.hash = "#/";
  search();
}

/** Accept pictures by the buttons, by dropping and by pasting. */
export function listen(uploadLimit) {
  limit = uploadLimit;
  byId("limit").textContent = `${limit / 1e6}\u00a0MB`;
  for (const [button, input] of [[byId("choose"), byId("file")], [byId("photograph"), byId("camera")]]) {
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      take(input.files[0]);
      input.value = "";
    });
  }
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  addEventListener("paste", (event) => take(event.clipboardData.files[0]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dragging(event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => dragging(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dragging(false);
    take(event.dataTransfer.files[0]);
  });
}
