// Searching with the files kept as `run`. Each of their pages is an `item`, and `hit` says which hit is shown.

import { go, here, withQuery } from "../address.js";
import { html } from "../dom.js";
import { checkSize, jobFor, keep, kept } from "../jobs.js";
import { SEARCHED, kindOf } from "../outcomes.js";
import { intro, message, passwordForm } from "../parts/cards.js";
import { awaited, itemOf, status } from "../parts/progress.js";
import { strip } from "../parts/tiles.js";
import { chooser, dropZone } from "../parts/uploads.js";
import { counted, given, nameOf, number, sentence } from "../words.js";
import { answer, pictureName, placesOf } from "./answer.js";

const TOP = 12;

export function searchWith(files) {
  const address = here().to("search", { run: keep({ uploads: files.map((file) => ({ file })) }) });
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
  const input = kept(address.get("run"));
  if (!input) return { title: "Search", content: invitation(address), filters: {} };
  const job = jobFor(address, ["run"], (job) => searchAll(job, input, address.filters));
  const line = awaited(job, signal, () => itemOf(job, address, (each) => placesOf(each).length));
  const chosen = line && address.with({ item: job.lines.indexOf(line) });
  const content = [
    status(job, signal, "Searching"),
    strip(job, signal, line, item, () => summed(job.lines)),
    line && (line.error ? unreadable(chosen, job, input, line) : await answer(chosen, job, line, signal)),
  ];
  return { title: "Search results", content, filters: { lead: choosers("Choose another picture", "") } };
}

/** A picture's key in SEARCHED: the gravest, if it shows several pages. */
function outcome(line) {
  if (line.error) return line.locked ? "locked" : "unreadable";
  const kinds = placesOf(line).map(([best]) => kindOf(best, line.ambiguous));
  return line.reason ? "blank" : (Object.keys(SEARCHED).find((kind) => kinds.includes(kind)) ?? "unconfirmed");
}

function item(line) {
  const kind = outcome(line);
  const files = kind === "ambiguous" ? [] : placesOf(line).map(([best]) => best);
  const named = ({ path, page }) => given(nameOf(path), { class: "stored", title: `${path}, page ${page}` });
  const name = pictureName(line);
  return { ...SEARCHED[kind], src: line.picture?.url, name, title: name, below: files.map(named) };
}

function summed(lines) {
  const kinds = lines.map(outcome);
  const parts = Object.entries(SEARCHED)
    .filter(([kind]) => kinds.includes(kind))
    .map(([kind, { word }]) => `${number(kinds.filter((each) => each === kind).length)} ${word.toLowerCase()}`);
  return `${counted(lines.length, "picture")}: ${parts.join(", ")}`;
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

/** The input's `answered` lines, which an earlier job left to this one, are not asked for again. */
async function searchAll(job, input, filters) {
  const { uploads, answered = [] } = input;
  delete input.answered;
  const url = withQuery("api/search/pages", { ...filters, top: TOP, progress: true, pictures: true });
  for (const upload of uploads) {
    const known = answered.filter((line) => line.upload === upload);
    for (const line of known)
      job.add({ ...line, hits: structuredClone(line.hits), picture: line.picture && job.hold(line.picture.blob) });
    if (known.length) continue;
    const prepare = (line) => ({ ...line, upload, picture: line.picture && job.file(line.picture, "image/jpeg") });
    try {
      checkSize(upload.file);
      await upload.file.slice(0, 1).arrayBuffer();
    } catch (error) {
      job.add({
        query: upload.file.name,
        hits: [],
        error: error.status ? error.message : "it is no longer there",
      });
      continue;
    }
    await job.follow(url, { picture: upload.file, password: upload.password }, prepare);
  }
}

function unreadable(address, job, input, { query, query_page: page, error, locked, upload }) {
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
    const unfinished = (job.running || job.error) && job.lines.at(-1).upload;
    input.answered = job.lines.filter((line) => line.upload !== upload && line.upload !== unfinished);
    job.forget();
    go(address, { replace: true });
  };
  const meaning = upload.password
    ? `That password does not open “${query}”.`
    : `“${query}” needs its password, which is not kept.`;
  return message({ ...SEARCHED.locked, meaning }, {}, passwordForm(unlock));
}
