// Comparing the two files kept as `run`. Each pair of their pages is an `item`.

import { Address, go, redraw, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { button, html, link } from "../dom.js";
import { checkSize, jobFor, keep, kept } from "../jobs.js";
import { compared } from "../outcomes.js";
import { heading, intro, verdict } from "../parts/cards.js";
import { tally } from "../parts/evidence.js";
import { awaited, itemOf, status } from "../parts/progress.js";
import { sheet } from "../parts/sheet.js";
import { strip } from "../parts/tiles.js";
import { chooser, takeDropped } from "../parts/uploads.js";
import { counted, given, number } from "../words.js";

const ROLES = { original: "The file that you sent or keep", copy: "The scan or photo that came back" };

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
    await job.follow(withQuery("api/diff", { progress: true, pictures: true }), input, (line) => ({
      ...line,
      pictures: held(line.pictures),
    }));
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
    swapButton(() => start({ ...input, ...swapped(input) })),
    link(new Address("compare"), { class: "button" }, "Compare other files"),
  );
  const content = [
    heading([given(input.copy.name), html("span", { class: "soft" }, " against "), given(input.original.name)], others),
    status(job, signal, "Comparing", input),
    strip(job, signal, line, item, tell),
    line && (await pair(line)),
  ];
  return { title: "Comparison", content, take };
}

async function pair(line) {
  const labels = { original: "Original", copy: "Copy" };
  const [first, second] = await Promise.all(
    Object.entries(line.pictures).map(async ([role, url]) => ({ image: await loadImage(url), label: labels[role] })),
  );
  const shown = { first, second, aligned: line.verdict !== "different", differences: line.differences };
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
      "It tells changed print from signatures, stamps and folds, page by page. The library is not used.",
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
