// Reviewing what is stored more than once. `run` stands for a search that was started.

import { go, withQuery } from "../address.js";
import { button, html, link } from "../dom.js";
import { jobFor, keep, kept } from "../jobs.js";
import { heading, intro } from "../parts/cards.js";
import { awaited, status } from "../parts/progress.js";
import { grid, pageTile, paged, portions } from "../parts/tiles.js";
import { counted, given } from "../words.js";

const STEP = 20;
const BASES = { content: "identical file", original: "originals compared", preview: "previews compared" };
const DOUBTS = { marked: "ink added", unsure: "too blurry to be sure" };

export async function duplicates(address, signal) {
  if (!kept(address.get("run"))) return { title: "Duplicates", content: form(address), filters: {} };
  const job = jobFor(address, ["run"], (job) => job.follow(withQuery("api/duplicates", { ...address.filters, loose: address.get("loose"), progress: true }), {}));
  const done = awaited(job, signal, () => !job.running && !job.error);
  const groups = job.lines.filter((line) => !line.failure);
  const failures = job.lines.filter((line) => line.failure);
  const summary = groups.length ? `${counted(groups.length, "group")}. Choose a duplicate to see it beside the one to keep. Nothing is deleted here.` : "Nothing is stored twice.";
  const content = [
    heading("Duplicates", html("div", { class: "actions" }, link(address.with({ run: null, shown: null }), { class: "button" }, "New search")), done && html("p", { role: "status" }, summary)),
    status(job, signal, "Comparing pages"),
    done && (await paged(html("div", { class: "groups" }), address, signal, STEP, portions(groups, pageGroup))),
    failures.length > 0 && html("section", { class: "others" }, html("h2", { class: "label" }, "Could not be compared"), failures.map(({ path, failure }) => html("p", {}, given(path), `: ${failure}`))),
  ];
  return { title: "Duplicates found", content };
}

function pageGroup({ pages: [best, ...others] }) {
  const twin = (each) => pageTile({ page: each.id, beside: best.id }, each, DOUBTS[each.verdict] ?? BASES[each.checked], { kind: each.verdict in DOUBTS ? "doubt" : "" });
  return html("section", { class: "card" }, grid(pageTile({ page: best.id }, best, "sharpest", { kind: "good" }), others.map(twin)));
}

function form(address) {
  const submit = (event) => {
    event.preventDefault();
    go(address.to("duplicates", { ...Object.fromEntries(new FormData(event.target)), run: keep({}) }));
  };
  const choice = (attributes, label, hint) => html("label", { class: "choice" }, html("input", attributes), html("span", {}, label, html("span", { class: "small" }, hint)));
  return [
    intro("What is stored twice?", "It finds copies, exports and rescans, and keeps apart what only shares a form."),
    html(
      "form",
      { class: "card options", submit },
      choice({ type: "checkbox", name: "loose", value: "true", checked: Boolean(address.get("loose")) }, "Be generous", "Also pages with added ink, and scans too blurry to be sure of."),
      button({ type: "submit", class: "button primary" }, "Find duplicates"),
    ),
  ];
}
