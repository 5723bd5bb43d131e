// Sorting the stack kept as `run`. `item` is one of its documents, and `hit` the page of that which is looked at.

import { Address, go, here, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { detach, follow, resume } from "../detached.js";
import { button, html, icon, link, refill } from "../dom.js";
import { activity, checkSize, jobFor, jobKey, jobsOf, keep, kept } from "../jobs.js";
import { SORTED, compared } from "../outcomes.js";
import { heading, intro, message, verdict } from "../parts/cards.js";
import { tally } from "../parts/evidence.js";
import { awaited, status } from "../parts/progress.js";
import { findElsewhere, particulars, sheet, storedPage, straightened, title } from "../parts/sheet.js";
import { tile, tileUrl } from "../parts/tiles.js";
import { chooser, dropZone, inOrder, pathOf } from "../parts/uploads.js";
import { counted, given, nameOf, number, pageList, sentence } from "../words.js";

// Browsers drop downloads that follow each other too closely.
const DOWNLOAD_PAUSE = 250;
const SIGNED = { true: " It is signed.", false: " It is not signed." };
const TABLES = { "stack.csv": "CSV", "entries.csv": "The forms' entries" };
const UNKNOWN = { tone: "doubt", sign: "dash", title: "Not in the library", word: "Unknown" };

const take = (files) => go(here().to("sort", { run: keep({ stack: inOrder(files) }) }));

const stackPages = (document) => document.pages.map((page) => page.stack_page).filter(Boolean);

const outcome = (document, page) =>
  document.path || page.blank
    ? compared(page)
    : { ...UNKNOWN, meaning: page.reason ? sentence(page.reason) : "No stored page could be confirmed for it." };

export async function sort(address, signal) {
  const input = kept(address.get("run"));
  const job = input
    ? jobFor(address, ["run"], (job) => run(job, input, address.filters))
    : jobsOf("sort").find((each) => each.key === jobKey(address, ["run"]));
  if (!job) return { title: "Sort", content: [stacks(null, signal), invitation(address)], filters: {}, take };
  const document = address.get("hit") && awaited(job, signal, () => having(job, "pages")[address.number("item")]);
  const page = document?.pages?.[address.number("hit")];
  if (page)
    return { title: "A page of the stack", content: await evidence(address, job, document, page, signal), take };
  const content = [stacks(job, signal), results(job, input, signal)];
  return { title: "Sorted stack", content, filters: { fixed: true }, take };
}

/** A job's lines of one kind: documents have `pages`, and files are a `download` or were `skipped`. */
const having = (job, name) => job.lines.filter((line) => name in line);

/** Links to all the stacks of this tab, if there is another than the `current` one. */
function stacks(current, signal) {
  const element = html("nav", { class: "chips stacks", "aria-label": "Your stacks" });
  const state = (job) => (job.running ? "sorting…" : job.cancelled ? "cancelled" : job.error ? "failed" : "sorted");
  const entry = (job) =>
    link(
      job.key,
      { class: `chip ${job === current ? "chosen" : ""}`, "aria-current": job === current },
      given(job.label),
      html("span", {}, state(job)),
    );
  function show() {
    element.hidden = jobsOf("sort").every((job) => job === current);
    refill(element, html("span", { class: "small" }, "Your stacks"), jobsOf("sort").map(entry));
  }
  activity.addEventListener("change", show, { signal });
  show();
  return element;
}

function discard(job) {
  if (job.unsaved && !confirm("Nothing of this stack has been downloaded. Discard it?")) return;
  job.forget();
  go(Address.parse(job.key).to("sort"), { replace: true });
}

function results(job, input, signal) {
  const [summary, skipped, actions, list] = [
    html("p", { role: "status" }),
    html("ul", { class: "skipped small" }),
    html("div", { class: "actions" }),
    html("div", { class: "documents" }),
  ];
  const cards = [];
  job.watch(signal, () => {
    const [documents, downloads] = ["pages", "download"].map((name) => having(job, name));
    refill(
      skipped,
      having(job, "skipped").map((line) => html("li", {}, "Skipped ", given(line.skipped), `: ${line.reason}.`)),
    );
    if (documents.length > cards.length) {
      for (const [at, each] of documents.entries()) cards[at] ??= card(each, at);
      const urgency = (at) => Object.keys(SORTED).indexOf(documents[at].status);
      refill(
        list,
        [...cards.keys()].sort((a, b) => urgency(a) - urgency(b)).map((at) => cards[at]),
      );
      summary.textContent = summed(documents);
    }
    if (job.running) return;
    const general = downloads.map((file) => {
      const own =
        file.stack_pages &&
        documents.findIndex((each) => each.path && file.stack_pages.every((page) => stackPages(each).includes(page)));
      return cards[own]
        ? cards[own].firstChild.append(downloadLink(job, file, "PDF"))
        : downloadLink(job, file, file.stack_pages ? "The unsorted pages" : TABLES[file.download]);
    });
    const all = button({ class: "button primary", click: () => downloadAll(job, downloads) }, "Download all");
    refill(
      actions,
      !job.error && all,
      general,
      chooser("Sort another stack", take),
      button({ click: () => discard(job) }, "Discard"),
    );
  });
  const name = [html("span", { class: "soft" }, "Stack "), given(job.label)];
  return [heading(name, actions, summary), skipped, status(job, signal, "Sorting", input), list];
}

const invitation = (address) => [
  intro(
    "What is in this stack?",
    "It finds the stored documents in a pile of scans, in any order, and says whether each is complete and unchanged.",
  ),
  dropZone(
    address,
    [html("strong", {}, "Drop the scans or their folder anywhere"), ". They are taken in order of name."],
    [
      chooser("Choose the stack", take, { class: "button primary" }),
      chooser("Choose a folder", take, { class: "button folder-chooser", input: { webkitdirectory: true } }),
    ],
    "The server keeps the result until shortly after you close this tab.",
  ),
];

async function run(job, input, filters) {
  const [first, ...others] = input.stack.map(pathOf);
  const [folder] = first.match(/^[^/]+\//) ?? [];
  const together = folder && others.every((path) => path.startsWith(folder));
  job.label = together ? folder : others.length ? `${first} and ${number(others.length)} more` : first;
  checkSize(...input.stack);
  const parameters = { ...filters, pictures: true, downloads: true, skip: true, detach: true };
  await detach(job, withQuery("api/sort", parameters), input, collect);
}

async function collect(job, key) {
  const held = (page) => ({ ...page, picture: page.picture && job.file(page.picture, "image/jpeg") });
  await follow(job, key, ({ content, ...line }) => {
    if (line.download)
      return { ...line, url: job.file(content, line.stack_pages ? "application/pdf" : "text/csv").url };
    return line.pages ? { ...line, pages: line.pages.map(held) } : line;
  });
  job.unsaved = true;
}

export const resumeSorts = () => resume("sort", collect);

function summed(documents) {
  const stored = documents.filter((each) => each.path);
  const counts = Object.entries(SORTED).map(([name, { word }]) => [
    stored.filter((each) => each.status === name).length,
    word.toLowerCase(),
  ]);
  const loose = ["unknown", "blank"].map((name) => [
    documents.filter((each) => each.status === name).flatMap(stackPages).length,
    name,
  ]);
  const parts = counts.filter(([count]) => count).map(([count, word]) => `${number(count)} ${word}`);
  return [
    stored.length > 0 && `${counted(stored.length, "document")}: ${parts.join(", ")}.`,
    ...loose.map(([count, name]) => count && `${counted(count, `${name} page`)}.`),
  ]
    .filter(Boolean)
    .join(" ");
}

function card(document, item) {
  const { tone, word } = SORTED[document.status];
  const name = document.path
    ? given(nameOf(document.path), { title: document.path })
    : document.status === "blank"
      ? "Blank pages"
      : UNKNOWN.title;
  const entry = (page, hit) => {
    const { tone, word } = outcome(document, page);
    const src = page.picture?.url ?? (page.id && tileUrl(page.id));
    return tile(
      { item, hit },
      {
        src,
        name: page.page ? `Page ${page.page}` : `Sheet ${page.stack_page}`,
        remark: word,
        kind: `${tone} ${page.stack_page ? "" : "absent"}`,
      },
    );
  };
  return html(
    "section",
    { class: "document card" },
    html(
      "header",
      {},
      html("h2", {}, html("span", { class: `pill ${tone}` }, word), name),
      html(
        "p",
        { class: "small" },
        `${sentence(`${pageList(stackPages(document))} of the stack`)}${document.marked ? " Ink was added." : ""}${SIGNED[document.signed] ?? ""}`,
      ),
    ),
    html("ul", { class: "strip" }, document.pages.map(entry)),
    entries(document),
  );
}

/** What was written on a returned form. Of the empty entries, only a signature's is listed. */
function entries(document) {
  const all = document.pages.flatMap((page) => page.entries.map((entry) => ({ ...entry, page: page.page })));
  const listed = all.filter((entry) => entry.filled !== false || entry.signature);
  const content = ({ text, filled }) =>
    text ? given(text) : html("span", { class: "soft" }, { true: "Filled", false: "Empty" }[filled] ?? "Cannot be seen");
  const row = (cell, ...contents) =>
    html(
      "tr",
      {},
      contents.map((each) => html(cell, {}, each)),
    );
  return (
    all.length > 0 &&
    html(
      "details",
      { class: "entries" },
      html("summary", {}, `${number(all.filter((entry) => entry.filled).length)} of ${number(all.length)} entries filled`),
      html(
        "table",
        {},
        row("th", "Entry", "Page", "Content"),
        listed.map((entry) => row("td", given(entry.name), String(entry.page), content(entry))),
      ),
    )
  );
}

const downloadLink = (job, { url, download }, label) =>
  link(url, { class: "button", download, title: download, click: () => (job.unsaved = false) }, label);

async function downloadAll(job, files) {
  for (const file of files) {
    downloadLink(job, file).click();
    await new Promise((resolve) => setTimeout(resolve, DOWNLOAD_PAUSE));
  }
}

async function evidence(address, job, document, page, signal) {
  const back = link(address.with({ item: null, hit: null }), { class: "back" }, icon("back"), "Back");
  const told = verdict(outcome(document, page), tally(page.differences));
  const label = `Page ${page.stack_page} of the stack`;
  if (!page.id && !page.picture) return message(outcome(document, page), {}, back);
  if (!page.id)
    return sheet({ first: { image: await loadImage(page.picture.url), label } }, [
      back,
      told,
      html("div", { class: "title" }, html("h2", {}, label)),
    ]);
  const stored = await storedPage(page.id, signal);
  const image =
    page.picture && (page.corners ? straightened(job, page.picture, page, signal) : await loadImage(page.picture.url));
  const shown = {
    first: { image: stored.image, label: "Stored page", short: "Stored" },
    second: image && { image, label, short: "Stack" },
    aligned: Boolean(page.corners),
    differences: page.differences,
    select: findElsewhere(address, stored),
  };
  return sheet(shown, [back, told, title(stored)], particulars(address, stored));
}
