// Reviewing what is stored more than once. `run` stands for a search that was started.

import { go, withQuery } from "../address.js";
import { siblingId } from "../api.js";
import { button, html, link } from "../dom.js";
import { jobFor, keep, kept } from "../jobs.js";
import { heading, intro } from "../parts/cards.js";
import { awaited, status } from "../parts/progress.js";
import { grid, pageTile, paged, portions, tile, tileUrl } from "../parts/tiles.js";
import { counted, given, nameOf, number, pageList, splitPath } from "../words.js";

const STEP = 20;
const BASES = { content: "identical file", original: "originals compared", preview: "previews compared" };
const DOUBTS = { marked: "ink added", unsure: "too blurry to be sure" };
const RELATIONS = {
  original: ["good", "Original"],
  copy: ["", "Copy"],
  enriched: ["ink", "Copy with more"],
  unsure: ["doubt", "Probably a copy"],
  link: ["doubt", "The same file"],
  marked: ["ink", "Marked copy"],
  version: ["bad", "Version"],
  part: ["doubt", "Part"],
};
const REMARKS = { pages_differing: "other print on", pages_marked: "ink on", pages_unsure: "not sure of" };

export async function duplicates(address, signal) {
  if (!kept(address.get("run"))) return { title: "Duplicates", content: form(address), filters: {} };
  const job = jobFor(address, ["run"], (job) =>
    job.follow(
      withQuery("api/duplicates", {
        ...address.filters,
        files: address.get("of") !== "pages",
        loose: address.get("loose"),
        progress: true,
      }),
      {},
    ),
  );
  const done = awaited(job, signal, () => !job.running && !job.error);
  const groups = job.lines.filter((line) => !line.failure);
  const failures = job.lines.filter((line) => line.failure);
  const summary = groups.length
    ? `${counted(groups.length, "group")}. Choose a duplicate to see it beside the first. Nothing is deleted here.`
    : "Nothing is stored twice.";
  const content = [
    heading(
      "Duplicates",
      html(
        "div",
        { class: "actions" },
        link(address.with({ run: null, shown: null }), { class: "button" }, "New search"),
      ),
      done && html("p", { role: "status" }, summary),
    ),
    status(job, signal, "Comparing"),
    done && (await paged(html("div", { class: "groups" }), address, signal, STEP, portions(groups, card))),
    failures.length > 0 &&
      html(
        "section",
        { class: "others" },
        html("h2", { class: "label" }, "Could not be compared"),
        failures.map(({ path, failure }) => html("p", {}, given(path), `: ${failure}`)),
      ),
  ];
  return { title: "Duplicates found", content, filters: { fixed: true } };
}

const card = ({ files, pages }) =>
  html("section", { class: "card" }, grid(files ? fileTiles(files) : pageTiles(pages)));

function pageTiles([best, ...others]) {
  const twin = (each) =>
    pageTile({ page: each.id, beside: best.id }, each, DOUBTS[each.verdict] ?? BASES[each.checked], {
      kind: each.verdict in DOUBTS ? "doubt" : "",
    });
  return [pageTile({ page: best.id }, best, "sharpest"), others.map(twin)];
}

/** Each opens at the first page that there is something to see on. */
const fileTiles = (files) =>
  files.map((file) => {
    const lists = Object.entries(REMARKS).filter(([name]) => file[name].length);
    const first = lists.length ? file[lists[0][0]][0] : 1;
    const earlier = files.find((each) => each !== file && each.path === file.of);
    const counterpart = earlier && file.counterparts[first - 1];
    const target = { page: siblingId(file.id, first), beside: counterpart ? siblingId(earlier.id, counterpart) : null };
    const [kind, relation] = RELATIONS[file.relation];
    const facts = [
      file.modified && new Date(file.modified).toLocaleDateString(undefined, { dateStyle: "medium" }),
      file.bytes !== null && `${number(Math.ceil(file.bytes / 1000))} KB`,
      counted(file.pages, "page"),
      ...lists.map(([name, words]) => `${words} ${pageList(file[name])}`),
    ].filter(Boolean);
    const remark = [
      html("strong", {}, relation),
      earlier && earlier !== files[0] && [" of ", given(nameOf(earlier.path))],
      html(
        "span",
        { class: "soft" },
        ` · ${facts.join(" · ")}`,
        html("br", {}),
        given(splitPath(file.path).folder ?? ""),
      ),
      html("span", { class: "keeping" }, html("strong", {}, file.keep ? "Keep" : "Spare"), ": ", given(file.reason)),
    ];
    return tile(target, { src: tileUrl(file.id), name: nameOf(file.path), title: file.path, kind, remark });
  });

function form(address) {
  const submit = (event) => {
    event.preventDefault();
    go(address.to("duplicates", { ...Object.fromEntries(new FormData(event.target)), run: keep({}) }));
  };
  const choice = (attributes, label, hint) =>
    html(
      "label",
      { class: "choice" },
      html("input", attributes),
      html("span", {}, label, html("span", { class: "small" }, hint)),
    );
  return [
    intro("What is stored twice?", "It finds copies, exports and rescans, and keeps apart what only shares a form."),
    html(
      "form",
      { class: "card options", submit },
      choice(
        { type: "radio", name: "of", value: "files", checked: address.get("of") !== "pages" },
        "Whole files",
        "Copies, copies with added ink, versions, and parts of each other.",
      ),
      choice(
        { type: "radio", name: "of", value: "pages", checked: address.get("of") === "pages" },
        "Single pages",
        "The same sheet, in whichever files.",
      ),
      choice(
        { type: "checkbox", name: "loose", value: "true", checked: Boolean(address.get("loose")) },
        "Be generous",
        "Also pages with added ink, and scans too blurry to be sure of.",
      ),
      button({ type: "submit", class: "button primary" }, "Find duplicates"),
    ),
  ];
}
