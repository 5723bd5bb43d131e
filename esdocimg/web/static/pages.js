// Showing stored pages: large with their particulars, as thumbnails, and in the viewer.

import { call, pageUrl } from "./api.js";
import { byId, html, report, svg } from "./dom.js";

// How far beyond the page an outline may widen the view, as a share of the page.
const MARGIN = 0.25;
// An outline around less than this share of the page is also highlighted.
const PASSAGE = 0.6;

const TICK = "M7 12.5l3.5 3.5 6.5-7.5";
const WAVES = "M7 10c3-3 7 3 10 0M7 15c3-3 7 3 10 0";
const DASH = "M8 12h8";
const MARKS = { match: TICK, similar: WAVES, ambiguous: WAVES, failed: "M12 7v6M12 17v.1", searching: "M7 12h.1M12 12h.1M17 12h.1" };

export const VERDICTS = {
  match: ["Found it", "Your picture shows this page."],
  similar: ["Similar, but not the same", "The form or passage is the same, but some of the print differs."],
  unconfirmed: ["Not confirmed", "This page was a candidate, but nothing proves that your picture shows it."],
};

export function splitPath(path) {
  const cut = Math.max(path.lastIndexOf("/"), path.startsWith("/") ? -1 : path.lastIndexOf("\\"));
  return { folder: path.slice(0, Math.max(cut, 1)), name: path.slice(cut + 1) };
}

export function verdict(kind, title, explanation) {
  const mark = svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: MARKS[kind] ?? DASH }));
  return html("div", { class: `verdict ${kind}` }, html("h1", { tabindex: -1 }, mark, title), html("p", {}, explanation));
}

const area = ([a, b, c, d]) => Math.abs((c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])) / 2;

async function drawing({ id, corners }) {
  const image = new Image();
  image.src = pageUrl(id, "picture");
  await image.decode().catch(() => Promise.reject(new Error("The page's picture could not be loaded.")));
  const { naturalWidth: width, naturalHeight: height } = image;
  const span = (axis, size) => {
    const values = [0, 1, ...(corners ?? []).map((corner) => corner[axis])];
    const low = Math.max(Math.min(...values), -MARGIN);
    return [low * size, (Math.min(Math.max(...values), 1 + MARGIN) - low) * size];
  };
  const [[x, across], [y, down]] = [span(0, width), span(1, height)];
  const points = corners?.map(([left, top]) => `${left * width},${top * height}`).join(" ");
  return svg(
    "svg",
    { viewBox: `${x} ${y} ${across} ${down}`, role: "img", "aria-label": points ? "The page, with your picture's outline on it" : "The page" },
    svg("rect", { class: "paper", width, height }),
    svg("image", { href: image.src, width, height }),
    points && svg("polygon", { class: area(corners) < PASSAGE ? "outline passage" : "outline", points }),
  );
}

/** A page beside its particulars, which `heading` precedes and `extras` follow. */
export async function sheet(hit, heading, ...extras) {
  const [page, picture] = await Promise.all([call(pageUrl(hit.id)), drawing(hit)]);
  const { folder, name } = splitPath(page.path);
  const about = html(
    "div",
    { class: "about" },
    heading,
    html(
      "div",
      {},
      html("h2", {}, html("bdi", {}, name)),
      html("p", { class: "place" }, html("strong", {}, `Page ${page.page}`), " · ", html("bdi", {}, folder)),
    ),
    html("div", { class: "tags" }, ...page.tags.map((tag) => html("span", { class: "tag" }, tag))),
    html(
      "div",
      { class: "actions" },
      page.original && html("a", { class: "button primary", href: page.original, target: "_blank" }, "Open the original"),
      html("a", { class: "button", href: `#/colors/${encodeURIComponent(page.id)}` }, "Similar colours"),
    ),
    !page.original && html("p", { class: "small" }, "The original is not in a folder that this server was given with --allow."),
  );
  return html("div", { class: "sheet" }, about, html("div", { class: "stage" }, picture), html("div", { class: "extra" }, ...extras));
}

async function view(hit) {
  byId("viewed").replaceChildren(await sheet(hit, hit.verdict && verdict(hit.verdict, ...VERDICTS[hit.verdict])));
  byId("viewer").showModal();
}

/** A thumbnail that opens its page in the viewer. */
export function tile(hit, note) {
  const button = html(
    "button",
    { class: `tile ${hit.verdict ?? ""}`, type: "button", title: hit.path, click: () => view(hit).catch(report) },
    html("span", { class: "mount" }, html("img", { src: pageUrl(hit.id, "thumbnail"), alt: "", loading: "lazy" })),
    html("bdi", { class: "name" }, splitPath(hit.path).name),
    html("span", { class: "note" }, `Page ${hit.page}`, note && ` · ${note}`),
  );
  return html("li", {}, button);
}
