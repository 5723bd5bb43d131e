// Searching with the files kept as `run`. Each of their pages is an `item`, and `hit` says which hit is shown.

import { go, here, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { button, html, link } from "../dom.js";
import { checkSize, jobFor, keep, kept } from "../jobs.js";
import { intro, message, passwordForm, verdict } from "../parts/cards.js";
import { checkedShare, tally } from "../parts/evidence.js";
import { awaited, restart, status } from "../parts/progress.js";
import { findElsewhere, particulars, sheet, storedPage, straightened, title } from "../parts/sheet.js";
import { grid, pageTile, strip } from "../parts/tiles.js";
import { chooser, dropZone } from "../parts/uploads.js";
import { SEARCHED, counted, sentence } from "../words.js";

const TOP = 12;
const NEAREST = 6;

export function searchWith(files) {
  const address = here().to("search", { run: keep(files.map((file) => ({ file }))) });
  go(here().view === "search" ? address : address.with({ under: null }));
}

const choosers = (label, kind) => [
  chooser("Take a photo", searchWith, {
    class: `button camera ${kind}`,
    input: { accept: "image/*", capture: "environment" },
  }),
  chooser(label, searchWith, { class: `button chooser ${kind}`, "data-key": "choose" }),
];

export async function search(address, signal) {
  const uploads = kept(address.get("run"));
  if (!uploads) return { title: "Search", content: invitation(address), filters: {} };
  const job = jobFor(address, ["run"], (job) => searchAll(job, uploads, address.filters));
  const found = (each) => ["match", "ambiguous", "similar"].includes(outcome(each));
  const line = awaited(
    job,
    signal,
    () => job.lines[address.number("item")] ?? job.lines.find(found) ?? (!job.running && job.lines[0]),
  );
  const item = (each) => ({
    src: each.picture?.url,
    name: each.query_page ? `Page ${each.query_page}` : each.query,
    ...SEARCHED[outcome(each)],
    title: each.query,
  });
  const tell = () => `${job.lines.filter(found).length} of ${counted(job.lines.length, "picture")} found`;
  const content = [
    status(job, signal, "Searching"),
    strip(job, signal, line, item, tell),
    line && (await answer(address.with({ item: job.lines.indexOf(line) }), job, line, signal)),
  ];
  return { title: "Search results", content, filters: { lead: choosers("Choose another picture", "") } };
}

function invitation(address) {
  return [
    intro(
      "Which page is this?",
      "Show a photo, scan or screenshot of a page. A few lines are enough, in any script, any way up.",
    ),
    dropZone(
      address,
      [html("strong", {}, "Drop pictures anywhere"), ", or paste one"],
      choosers("Choose pictures", "primary"),
    ),
  ];
}

async function searchAll(job, uploads, filters) {
  const url = withQuery("api/search/pages", { ...filters, top: TOP, progress: true, pictures: true });
  for (const upload of uploads) {
    const prepare = (line) => ({ ...line, upload, picture: line.picture && job.file(line.picture, "image/jpeg") });
    try {
      checkSize(upload.file);
      await upload.file.slice(0, 1).arrayBuffer();
    } catch (error) {
      job.add({
        query: upload.file.name,
        hits: [],
        error: error.status ? error.message : "it is a folder, or is no longer there",
      });
      continue;
    }
    await job.follow(url, { picture: upload.file, password: upload.password }, prepare);
  }
}

function outcome({ error, locked, reason, ambiguous, hits }) {
  if (error) return locked ? "locked" : "unreadable";
  return reason ? "blank" : ambiguous ? "ambiguous" : (hits[0]?.verdict ?? "unconfirmed");
}

async function answer(address, job, line, signal) {
  const [kind, picture] = [outcome(line), line.picture?.url];
  if (line.error) return unreadable(job, line);
  if (line.reason) return message({ ...SEARCHED.blank, meaning: sentence(line.reason) }, { picture });
  const hit = line.hits[address.number("hit") ?? (kind === "unconfirmed" ? -1 : 0)];
  // Beside a page that is confirmed, the pages that merely ranked next say nothing.
  const worthy = line.hits.filter((each) => each.verdict !== "unconfirmed" || (kind === "ambiguous" && each.corners));
  const tiles = (hits) =>
    grid(
      hits.map((each) => {
        const { tone, word } = SEARCHED[each.verdict];
        return pageTile(
          address.with({ hit: line.hits.indexOf(each) }),
          each,
          each.verdict === "unconfirmed" ? "not confirmed" : word.toLowerCase(),
          { kind: tone, current: each === hit },
        );
      }),
    );
  const nearest =
    !worthy.length &&
    line.hits.length > 0 &&
    html(
      "details",
      { class: "others", open: Boolean(hit) },
      html("summary", {}, "The nearest pages, none confirmed"),
      tiles(line.hits.slice(0, NEAREST)),
    );
  if (!hit) {
    const meaning = `${address.filtered ? "No page that passes the filters" : "No stored page"} could be confirmed. If it should be here, try a sharper picture that takes in more of the page.`;
    return [
      message(
        { ...SEARCHED.unconfirmed, title: "Not found in the library", meaning },
        { picture },
        html("div", { class: "actions" }, everyPage(address, line)),
      ),
      nearest,
    ];
  }
  const others =
    worthy.length > 1 &&
    html(
      "section",
      { class: "others" },
      html("h2", { class: "label" }, `${counted(worthy.length, "page")} fit your picture`),
      tiles(worthy),
    );
  return [await evidence(address, job, line, hit, signal), others, nearest];
}

const everyPage = (address, { picture }) =>
  button(
    {
      title: "For a stamp, a logo or a passage",
      click: () => go(address.to("containing", { run: keep({ picture: picture.blob }) })),
    },
    "Pages that contain it",
  );

function unreadable(job, { query, query_page: page, error, locked, upload }) {
  if (!locked) {
    const advice = /truncated|damaged/.test(error) ? " Copy or save it again, and try that." : "";
    return message(
      {
        ...SEARCHED.unreadable,
        meaning: `${page ? `Page ${page} of ` : ""}“${query}” could not be searched. ${sentence(error)}${advice}`,
      },
      {},
    );
  }
  const unlock = (password) => {
    upload.password = password;
    restart(job);
  };
  const meaning = upload.password
    ? `That password does not open “${query}”.`
    : `“${query}” needs its password, which is not kept.`;
  return message({ ...SEARCHED.locked, meaning }, {}, passwordForm(unlock));
}

async function evidence(address, job, line, hit, signal) {
  const rewrapped = hit.verdict === "similar" && !hit.differences.length;
  const aligned = Boolean(hit.corners) && !rewrapped;
  const [page, image] = await Promise.all([
    storedPage(hit.id, signal),
    aligned ? straightened(job, line.picture, hit, signal) : loadImage(line.picture.url),
  ]);
  const checked = hit.verdict !== "unconfirmed";
  const differences = checked ? hit.differences : [];
  const shown = {
    first: { image: page.image, label: "Stored page", short: "Stored" },
    second: { image, label: aligned ? "Your picture, straightened" : "Your picture", short: "Yours" },
    aligned,
    corners: hit.corners,
    differences,
    select: findElsewhere(address, page),
  };
  const kind = rewrapped ? "rewrapped" : line.ambiguous && hit.verdict !== "similar" ? "ambiguous" : hit.verdict;
  const actions = [
    page.pages > 1 && link(address.with({ page: page.id }), { class: "button" }, "Read the file"),
    everyPage(address, line),
    line.kibana && link(line.kibana, { class: "button", target: "_blank", rel: "noreferrer" }, "Open in Discover"),
  ];
  return sheet(
    shown,
    [verdict(SEARCHED[kind], tally(differences), checked && aligned && checkedShare(hit.checked)), title(page)],
    particulars(address, page, actions),
    html(
      "figure",
      { class: "yours" },
      html("figcaption", { class: "label" }, "Your picture"),
      html("div", { class: "query" }, html("img", { src: line.picture.url, alt: "Your picture" })),
    ),
  );
}
