// The answer for one picture of a search.

import { go } from "../address.js";
import { loadImage } from "../api.js";
import { button, html, link, svg } from "../dom.js";
import { pageInPicture, samePlace } from "../geometry.js";
import { keep } from "../jobs.js";
import { SEARCHED, kindOf, searched } from "../outcomes.js";
import { message, verdict } from "../parts/cards.js";
import { checkedShare, tally } from "../parts/evidence.js";
import { findElsewhere, particulars, sheet, storedPage, straightened, title } from "../parts/sheet.js";
import { grid, pageTile } from "../parts/tiles.js";
import { counted, given, sentence } from "../words.js";

const NEAREST = 6;

export const pictureName = ({ query, query_page: page }) => (page ? `Page ${page} of ${query}` : query);

/** For each part of the picture where a page was found, the hits that lie there, best first. */
export function placesOf({ hits, ambiguous }) {
  const places = [];
  for (const hit of hits.filter((each) => each.verdict !== "unconfirmed" || (ambiguous && each.corners))) {
    const place = places.find(([{ corners }]) => !corners || !hit.corners || samePlace(corners, hit.corners));
    if (place) place.push(hit);
    else places.push([hit]);
  }
  return places;
}

export async function answer(address, job, line, signal) {
  const [picture, places] = [line.picture?.url, placesOf(line)];
  if (line.reason) return message({ ...SEARCHED.blank, meaning: sentence(line.reason) }, { picture });
  const hit = line.hits[address.number("hit")] ?? places[0]?.[0];
  const tile = (each, ...overlays) => {
    const { tone, word } = searched(each, line.ambiguous);
    const remark = each.verdict === "unconfirmed" ? "not confirmed" : word.toLowerCase();
    const options = { kind: tone, current: each === hit, replace: true };
    return pageTile({ item: address.get("item"), hit: line.hits.indexOf(each) }, each, remark, options, overlays);
  };
  const folded = (label, hits) =>
    hits.length > 0 &&
    html(
      "details",
      { class: "others", open: hits.includes(hit) },
      html("summary", {}, label),
      grid(hits.map((each) => tile(each))),
    );
  const nearest = !places.length && folded("The nearest pages, none confirmed", line.hits.slice(0, NEAREST));
  if (!hit) return [notFound(address, line), nearest];

  // Beside the page that a picture shows, others on its form are no answer.
  const here = places.find((hits) => hits.includes(hit)) ?? [];
  const fitting = here.filter((each) => each === here[0] || each.verdict !== "similar");
  const alike = here.filter((each) => !fitting.includes(each));
  return [
    places.length > 1 && several(line, places, here, tile),
    await evidence(address, job, line, hit, signal),
    fitting.length > 1 &&
      html(
        "section",
        { class: "others" },
        html("h2", { class: "label" }, `${counted(fitting.length, "page")} fit your picture`),
        grid(fitting.map((each) => tile(each))),
      ),
    folded(`${counted(alike.length, "more page")} on this form, with other print`, alike),
    nearest,
  ];
}

function notFound(address, line) {
  const meaning = `${address.filtered ? "No page that passes the filters" : "No stored page"} could be confirmed. If it should be here, try a sharper picture that takes in more of the page.`;
  return message(
    { ...SEARCHED.unconfirmed, title: "Not found in the library", meaning },
    { picture: line.picture.url },
    html("div", { class: "actions" }, everyPage(address, line)),
  );
}

/** A picture that shows several pages, with each outlined and numbered, and a tile for each. */
function several(line, places, current, tile) {
  const pages = places.map((hits, at) => {
    const outline = pageInPicture(hits[0].corners);
    const middle = [0, 1].map((axis) => outline.reduce((sum, corner) => sum + corner[axis] / 4, 0));
    return { hits, outline, middle, tone: searched(hits[0], line.ambiguous).tone, label: String(at + 1) };
  });
  const badge = ({ tone, label }, style = {}) => html("b", { class: `badge ${tone}`, style }, label);
  const within = (share) => `clamp(1rem, ${100 * share}%, 100% - 1rem)`;
  const polygon = ({ hits, outline, tone }) =>
    svg("polygon", { class: `${tone} ${hits === current ? "current" : ""}`, points: outline.join(" ") });
  return html(
    "section",
    { class: "several-pages card" },
    html("h2", { class: "summary" }, `Your picture shows ${counted(pages.length, "stored page")}`),
    html(
      "div",
      { class: "query" },
      html("img", { src: line.picture.url, alt: "Your picture, with each page outlined" }),
      svg("svg", { class: "outline", viewBox: "0 0 1 1", preserveAspectRatio: "none" }, pages.map(polygon)),
      pages.map((page) => badge(page, { left: within(page.middle[0]), top: within(page.middle[1]) })),
    ),
    html(
      "ul",
      { class: "strip" },
      pages.map((page) => tile(page.hits[0], badge(page))),
    ),
  );
}

const everyPage = (address, { picture }) =>
  button(
    {
      title: "For a stamp, a logo or a passage",
      click: () => go(address.to("containing", { run: keep({ picture: picture.blob }) })),
    },
    "Pages that contain it",
  );

async function evidence(address, job, line, hit, signal) {
  const aligned = Boolean(hit.corners) && kindOf(hit) !== "rewrapped";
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
  const actions = [
    page.pages > 1 && link(address.with({ page: page.id }), { class: "button" }, "Read the file"),
    everyPage(address, line),
    line.kibana && link(line.kibana, { class: "button", target: "_blank", rel: "noreferrer" }, "Open in Discover"),
  ];
  return sheet(
    shown,
    [
      verdict(searched(hit, line.ambiguous), tally(differences), checked && aligned && checkedShare(hit.checked)),
      title(page),
    ],
    particulars(address, page, actions),
    html(
      "figure",
      { class: "yours" },
      html("figcaption", { class: "small" }, "Your picture: ", given(pictureName(line))),
      html("div", { class: "query" }, html("img", { src: line.picture.url, alt: "Your picture" })),
    ),
  );
}
