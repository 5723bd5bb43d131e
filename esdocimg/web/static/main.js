// Draw the screen that the address names. Only the latest address is ever shown, however slow the earlier ones are.

import { Address, go, here, redraw, travel } from "./address.js";
import { UNREACHABLE, server } from "./api.js";
import { byId, refill, toast } from "./dom.js";
import { activity, hasUnsavedWork, jobsOf } from "./jobs.js";
import { overview } from "./overview.js";
import { showFilters } from "./parts/filters.js";
import { listenForFiles } from "./parts/uploads.js";
import { remember, restore } from "./places.js";
import { colors } from "./screens/colors.js";
import { compare } from "./screens/compare.js";
import { containing } from "./screens/containing.js";
import { duplicates } from "./screens/duplicates.js";
import { failure } from "./screens/failure.js";
import { library } from "./screens/library.js";
import { search, searchWith } from "./screens/search.js";
import { signIn, signOut, useLinkedToken } from "./screens/signin.js";
import { resumeSorts, sort } from "./screens/sort.js";
import { viewer } from "./screens/viewer.js";
import { counted } from "./words.js";

/**
 * A screen takes the address, and a signal that fires when it is left. It gives `title` and `content`, and may give:
 *   filters  the filter bar's options, if the filters apply to it
 *   take     what to do with dropped or pasted files, if not to search with them
 *   stale    when to draw it again: "change" if the library has changed, "current" once the server answers
 */
const SCREENS = { search, library, colors, containing, compare, sort, duplicates };
const TABS = { colors: "library", containing: "library" };

const tabs = [...document.querySelectorAll("nav a[data-view]")];
const lastOfTab = {};
let shown = {};
let drawing = null;

async function made(address, signal) {
  try {
    await useLinkedToken();
    if (!overview.latest) await overview.refresh();
    const { revision } = overview.latest;
    return { ...(await (address.get("page") ? viewer : SCREENS[address.view])(address, signal)), revision };
  } catch (error) {
    return error.status === 401 ? signIn() : failure(error, address);
  }
}

async function draw() {
  if (shown.address) remember(shown.address);
  drawing?.abort();
  const control = (drawing = new AbortController());
  const address = Object.hasOwn(SCREENS, here().view) ? here() : new Address("search");
  byId("screen").ariaBusy = true;
  const screen = await made(address, control.signal);
  if (control.signal.aborted) return;
  const before = shown;
  before.control?.abort();
  [shown, drawing] = [{ ...screen, address, control }, null];
  document.title = `${screen.title} · esdocimg`;
  document.body.classList.toggle("signed-out", Boolean(screen.signedOut));
  showFilters(address, screen.filters);
  refill(byId("screen"), screen.content);
  byId("screen").ariaBusy = false;
  restore(address, before.address?.view === address.view && before.title === screen.title);
  showTabs();
  catchUp();
}

/** The library may change at any moment, also while a screen is being made of it. */
function catchUp() {
  if (shown.stale === "change" && !drawing && overview.latest && overview.latest.revision !== shown.revision) draw();
}

/**
 * A tab leads back to where it was left. One that has no work of its own takes the present filters along, and so does
 * Search if its results are for others.
 */
function showTabs() {
  const { address } = shown;
  const current = TABS[address.view] ?? address.view;
  const working = (view) => jobsOf(view).some((job) => job.running);
  if (address.view === current && (address.get("run") || !working(current))) lastOfTab[current] = address.closed;
  const carried = { tag: address.all("tag"), where: address.all("where") };
  const narrowed = Object.values(carried).flat().length > 0;
  for (const tab of tabs) {
    const { view } = tab.dataset;
    const left = (view !== current || working(view)) && lastOfTab[view];
    const outdated = view === "search" && narrowed && left && String(left.with(carried)) !== String(left);
    const last = (!outdated && left) || new Address(view);
    tab.href = last.get("run") ? last : last.with(carried);
    tab.ariaCurrent = view === current ? "page" : null;
    tab.classList.toggle("working", working(view));
  }
}

overview.addEventListener("change", () => {
  const { pages, files } = overview.latest;
  byId("totals").textContent = `${counted(pages, "page")} in ${counted(files, "file")}`;
  if (shown.address) showFilters(shown.address, shown.filters);
  catchUp();
});
overview.addEventListener("current", () => {
  toast(null);
  if (shown.stale === "current" && !drawing) draw();
});

server.addEventListener("lost", () => toast(UNREACHABLE));
server.addEventListener("reached", () => byId("toast-text").textContent === UNREACHABLE && toast(null));
server.addEventListener("refused", () => {
  overview.latest = null;
  if (!shown.signedOut && shown.address) draw();
});

activity.addEventListener("change", () => shown.address && showTabs());
travel.addEventListener("move", () => {
  if (overview.latest) overview.poll();
  draw();
});
travel.addEventListener("note", () => {
  if (drawing) return draw();
  shown.address = here();
  showTabs();
});

addEventListener("hashchange", () => {
  toast(null);
  redraw();
});
addEventListener("pagehide", () => shown.address && remember(shown.address));
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());

// Turning pages does not pile up in the history, so that Back leads out.
byId("screen").addEventListener("click", (event) => {
  const turn = event.target.closest("a[data-replace]");
  if (!turn || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(turn.getAttribute("href"), { replace: true });
});
byId("toast-close").addEventListener("click", () => toast(null));
byId("sign-out").addEventListener("click", signOut);
listenForFiles((files) => shown.signedOut || (shown.take ?? searchWith)(files));
resumeSorts();
draw();
