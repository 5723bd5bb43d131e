// Sorting the stack kept as `run`. `item` is one of its documents, and `hit` the page of that which is looked at.

import { go, here, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { button, html, icon, link, refill } from "../dom.js";
import { checkSize, jobFor, keep, kept } from "../jobs.js";
import { heading, intro, message, verdict } from "../parts/cards.js";
import { tally } from "../parts/evidence.js";
import { status } from "../parts/progress.js";
import { findElsewhere, particulars, sheet, storedPage, straightened, title } from "../parts/sheet.js";
import { tile, tileUrl } from "../parts/tiles.js";
import { chooser, dropZone } from "../parts/uploads.js";
import { SORTED, compared, counted, given, nameOf, naturally, number, pageList, sentence } from "../words.js";

// Browsers drop downloads that follow each other too closely.
const DOWNLOAD_PAUSE = 250;
const UNKNOWN = { tone: "doubt", sign: "dash", title: "Not in the library", word: "Unknown" };

const take = (files) =>
  go(here().to("sort", { run: keep({ stack: files.toSorted((a, b) => naturally(a.name, b.name)) }) }));

const stackPages = (document) => document.pages.map((page) => page.stack_page).filter(Boolean);

const outcome = (document, page) =>
  document.path || page.blank
    ? compared(page)
    : { ...UNKNOWN, meaning: page.reason ? sentence(page.reason) : "No stored page could be confirmed for it." };

export async function sort(address, signal) {
  const input = kept(address.get("run"));
  if (!input) return { title: "Sort", content: invitation(address), filters: {}, take };
  const job = jobFor(address, ["run"], (job) => run(job, input, address.filters));
  const document = job.lines[address.number("item")];
  const page = document?.pages?.[address.number("hit")];
  if (page)
    return { title: "A page of the stack", content: await evidence(address, job, document, page, signal), take };
  return { title: "Sorted stack", content: results(job, input, signal), take };
}

function results(job, input, signal) {
  const [summary, actions, list] = [
    html("p", { role: "status" }),
    html("div", { class: "actions" }),
    html("div", { class: "documents" }),
  ];
  const cards = [];
  job.watch(signal, () => {
    const [documents, downloads] = ["pages", "download"].map((name) => job.lines.filter((line) => line[name]));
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
        ? cards[own].firstChild.append(downloadLink(file, "PDF"))
        : downloadLink(file, file.stack_pages ? "The unsorted pages" : "CSV");
    });
    const all = !job.error && button({ class: "button primary", click: () => downloadAll(downloads) }, "Download all");
    refill(actions, all, general, chooser("Sort another stack", take));
  });
  return [heading("Sorted stack", actions, summary), status(job, signal, "Sorting", input), list];
}

const invitation = (address) => [
  intro(
    "What is in this stack?",
    "It finds the stored documents in a pile of scans, in any order, and says whether each is complete, unchanged and signed.",
  ),
  dropZone(
    address,
    [html("strong", {}, "Drop the scans anywhere"), ". They are taken in order of name."],
    chooser("Choose the stack", take, { class: "button primary" }),
  ),
];

async function run(job, input, filters) {
  checkSize(...input.stack);
  function prepare({ content, ...line }) {
    if (line.download)
      return { ...line, url: job.file(content, line.stack_pages ? "application/pdf" : "text/csv").url };
    return {
      ...line,
      pages: line.pages.map((page) => ({ ...page, picture: page.picture && job.file(page.picture, "image/jpeg") })),
    };
  }
  await job.follow(
    withQuery("api/sort", { ...filters, progress: true, pictures: true, downloads: true }),
    input,
    prepare,
  );
}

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
        `${sentence(`${pageList(stackPages(document))} of the stack`)}${document.marked ? " Signed, stamped or written on." : ""}`,
      ),
    ),
    html("ul", { class: "strip" }, document.pages.map(entry)),
  );
}

const downloadLink = (file, label) =>
  link(file.url, { class: "button", download: file.download, title: file.download }, label);

async function downloadAll(files) {
  for (const file of files) {
    downloadLink(file).click();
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
