// Comparing the two files kept as `run`. Each pair of their pages is an `item`.

import { Address, go, redraw, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { button, html, link, refill } from "../dom.js";
import { checkSize, jobFor, keep, kept } from "../jobs.js";
import { compared } from "../outcomes.js";
import { heading, intro, verdict } from "../parts/cards.js";
import { tally } from "../parts/evidence.js";
import { awaited, itemOf, status } from "../parts/progress.js";
import { sheet } from "../parts/sheet.js";
import { strip } from "../parts/tiles.js";
import { chooser, takeDropped } from "../parts/uploads.js";
import { counted, given, number } from "../words.js";

const ROLES = { original: "The file that you sent or keep", copy: "The scan, photo or later version that came back" };

const STEPS = { p: { way: -1, label: "Previous change" }, n: { way: 1, label: "Next change" } };

const draft = {};

const agrees = ({ blank, verdict, moved }) => blank || (["same", "marked"].includes(verdict) && !moved);

function placeOf({ page, copy_page: copyPage }) {
  if (page == null) return `Page ${copyPage} of the copy`;
  return copyPage == null || copyPage === page ? `Page ${page}` : `Page ${page}, ${copyPage} of the copy`;
}

/** Files go to the places that are free, the original's first. */
function take(files) {
  const free = Object.keys(ROLES).filter((role) => !draft[role] || files.length > 1);
  for (const [at, role] of (free.length ? free : ["copy"]).entries()) draft[role] = files[at];
  go(new Address("compare"));
}

const swapped = (files) => ({ original: files.copy, copy: files.original });

function start(input) {
  Object.assign(draft, { original: input.original, copy: input.copy });
  go(new Address("compare", { run: keep(input) }));
}

const swapButton = (click) => button({ "data-key": "swap", click }, "Swap original and copy");

export async function compare(address, signal) {
  const input = kept(address.get("run"));
  if (!input) return { title: "Compare", content: form(), take };
  const job = jobFor(address, ["run"], async (job) => {
    checkSize(input.original, input.copy);
    const held = (pictures) =>
      Object.fromEntries(Object.entries(pictures).map(([role, jpeg]) => [role, job.file(jpeg, "image/jpeg").url]));
    await job.follow(withQuery("api/diff", { progress: true, pictures: true, downloads: true }), input, (line) => {
      if (!line.download) return { ...line, pictures: held(line.pictures) };
      job.report = { url: job.file(line.content, "text/html").url, name: line.download };
    });
  });
  const line = awaited(job, signal, () => itemOf(job, address, (each) => !agrees(each)));
  const item = (each) => ({
    src: each.pictures.copy ?? each.pictures.original,
    name: placeOf(each),
    ...compared(each),
  });
  const tell = () => {
    const [pages, doubtful] = [job.lines.filter((each) => !each.blank), job.lines.filter((each) => !agrees(each))];
    return doubtful.length
      ? `Look at ${number(doubtful.length)} of ${counted(pages.length, "page")}`
      : `The print is the same on ${counted(pages.length, "page")}`;
  };
  const others = html(
    "div",
    { class: "actions" },
    offers(job, address, line, signal),
    swapButton(() => start({ ...input, ...swapped(input) })),
    link(new Address("compare"), { class: "button" }, "Compare other files"),
  );
  const content = [
    heading([given(input.copy.name), html("span", { class: "soft" }, " against "), given(input.original.name)], others),
    status(job, signal, "Comparing", input),
    strip(job, signal, line, item, tell),
    line && (await pair(line, address.number("change"))),
  ];
  return { title: "Comparison", content, take };
}

/** Buttons, and the keys N and P, that step through the changes of all pages; and the report, once it is there. */
function offers(job, address, line, signal) {
  const step = (way) => {
    const changes = job.lines.flatMap((each, item) => each.differences.map((_, change) => ({ item, change })));
    const [item, change] = [job.lines.indexOf(line), address.number("change") ?? -0.5];
    const beyond = changes.filter((each) => way * (each.item - item || each.change - change) > 0);
    if (changes.length) go(address.with((beyond.length ? beyond : changes).at(way > 0 ? 0 : -1)), { replace: true });
  };
  const key = (event) => {
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input"));
    if (plain && event.key in STEPS) step(STEPS[event.key].way);
  };
  addEventListener("keydown", key, { signal });
  const element = html("span", { class: "actions" });
  const stepper = ([key, { way, label }]) =>
    button({ "data-key": label, "aria-keyshortcuts": key, click: () => step(way) }, `${label} (${key.toUpperCase()})`);
  job.watch(signal, () =>
    refill(
      element,
      job.lines.some((each) => each.differences.length) && Object.entries(STEPS).map(stepper),
      job.report && link(job.report.url, { class: "button", download: job.report.name }, "Download the report"),
    ),
  );
  return element;
}

async function pair(line, chosen) {
  const picture = async ([name, url]) => {
    const { page, boxes } = line.panes[name];
    const label = name === "original" ? "Original" : line.aligned ? "Copy" : `Copy, page ${page}`;
    return { image: await loadImage(url), label, boxes };
  };
  const [first, second, ...further] = await Promise.all(Object.entries(line.pictures).map(picture));
  const shown = { first, second, further, chosen, aligned: line.aligned, differences: line.differences };
  return sheet(shown, [
    verdict(compared(line), tally(line.differences)),
    html("div", { class: "title" }, html("h2", {}, placeOf(line))),
  ]);
}

function form() {
  const slot = ([role, hint]) => {
    const put = ([file]) => {
      draft[role] = file;
      redraw();
    };
    const drop = (event) => {
      event.preventDefault();
      takeDropped(event, (files) => (files.length > 1 ? take : put)(files));
    };
    return html(
      "div",
      { class: `drop ${draft[role] ? "filled" : ""}`, drop },
      html("h2", {}, `The ${role}`),
      html("p", { class: draft[role] ? "chosen" : "small" }, draft[role] ? given(draft[role].name) : hint),
      chooser(`Choose the ${role}`, put, { "data-key": role, input: {} }),
    );
  };
  const swap = () => {
    Object.assign(draft, swapped(draft));
    redraw();
  };
  const ready = draft.original && draft.copy;
  return [
    intro(
      "Is this copy what we sent?",
      "It names the words that changed, and tells them from signatures, stamps and folds. The library is not used.",
    ),
    html("div", { class: "slots" }, Object.entries(ROLES).map(slot)),
    html(
      "div",
      { class: "actions start" },
      button({ class: "button primary", disabled: !ready, click: () => start({ ...draft }) }, "Compare"),
      (draft.original || draft.copy) && swapButton(swap),
    ),
  ];
}
