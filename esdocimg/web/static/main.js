// Signing in, the tag filter, and which view the address shows.

import { call, chosenTags } from "./api.js";
import { byId, counted, html, report } from "./dom.js";
import { browse, colors } from "./library.js";
import { listen, search } from "./search.js";

let searchIsStale = false;

function route() {
  const [, name, id] = location.hash.split("/");
  const view = name === "library" || name === "colors" ? "library" : "search";
  report(null);
  byId("viewer").close();
  for (const link of document.querySelectorAll("nav a")) {
    byId(link.dataset.view).hidden = link.dataset.view !== view;
    link.setAttribute("aria-current", link.dataset.view === view && "page");
  }
  if (view === "library") {
    (name === "colors" ? colors(decodeURIComponent(id)) : browse()).catch(report);
  } else if (searchIsStale) {
    searchIsStale = false;
    search();
  }
}

function toggle(tag) {
  if (!chosenTags.delete(tag)) chosenTags.add(tag);
  for (const button of document.querySelectorAll("button.tag")) button.setAttribute("aria-pressed", chosenTags.has(button.value));
  searchIsStale = true;
  route();
}

function open({ files, pages, tags, upload_limit }) {
  byId("totals").textContent = `${counted(pages, "page")} in ${counted(files, "file")}`;
  const chip = ([tag, count]) =>
    html(
      "button",
      { class: "tag", type: "button", value: tag, "aria-pressed": false, click: () => toggle(tag) },
      html("bdi", {}, tag),
      html("span", {}, count.toLocaleString("en")),
    );
  for (const group of document.querySelectorAll("section > .tags")) group.append(...Object.entries(tags).sort().map(chip));
  listen(upload_limit);
  addEventListener("hashchange", () => {
    route();
    scrollTo(0, 0);
  });
  route();
}

async function start(token) {
  try {
    if (token) await call("api/session", { method: "POST", headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } });
    open(await call("api/library"));
    byId("sign-in").hidden = true;
  } catch (error) {
    if (token || error.status !== 401) report(error);
    if (error.status !== 401) return;
    byId("sign-in").hidden = false;
    byId("token").select();
  }
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  start(byId("token").value.trim());
});
byId("viewer").addEventListener("click", (event) => event.target === event.currentTarget && event.target.close());

// A link brings the token in the fragment, which browsers send to no server. It leaves the address at once.
function linkedToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", "#/");
  return token;
}

addEventListener("hashchange", () => {
  const token = linkedToken();
  if (token && !byId("sign-in").hidden) start(token);
});
start(linkedToken());
