// What was seen to differ, each place enlarged, and how much could be checked at all.

import { button, html, refill } from "../dom.js";
import { KINDS, counted, percent } from "../words.js";
import { placed } from "./selection.js";
import { clamp } from "./zoom.js";

const [WIDTH, HEIGHT] = [600, 130];
// A close-up spans at least this share of the page's width, and this many times its box.
const [LEAST_SPAN, SURROUNDINGS] = [0.24, 1.3];
const AT_FIRST = 3;
const UNCLEAR = "“Not checked” is print that a fold, a shadow or blur hides. It is no sign of a change.";

export function checkedShare(checked) {
  const text = checked === 1 ? "All the print in the picture" : `${percent(checked)} of the print in the picture`;
  return html("div", { class: "checked" }, html("meter", { value: checked, "aria-label": "Checked" }), html("p", { class: "small" }, `${text} was clear enough to show a changed digit.`));
}

export function tally(differences) {
  const counts = Object.entries(KINDS).map(([kind, name]) => [kind, name, differences.filter((each) => each.kind === kind).length]);
  const entry = ([kind, name, count]) => count > 0 && html("li", { class: kind }, `${name}: ${counted(count, "place")}`);
  return differences.length > 0 && html("ul", { class: "tally" }, counts.map(entry));
}

function closeUp({ image, label, short = label }, box) {
  const size = [image.naturalWidth, image.naturalHeight];
  const [left, top, right, bottom] = box.map((edge, at) => edge * size[at % 2]);
  const across = Math.max(LEAST_SPAN * size[0], SURROUNDINGS * (right - left), (SURROUNDINGS * (bottom - top) * WIDTH) / HEIGHT);
  const extent = [across, (across * HEIGHT) / WIDTH];
  const corner = [left + right, top + bottom].map((sum, axis) => (sum - extent[axis]) / 2);
  const canvas = html("canvas", { width: WIDTH, height: HEIGHT });
  Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(image, ...corner, ...extent, 0, 0, WIDTH, HEIGHT);
  const within = [left, top, right, bottom].map((edge, at) => clamp((edge - corner[at % 2]) / extent[at % 2], 0, 1));
  return html("span", { class: "crop" }, short, html("span", { class: "cut" }, canvas, html("span", { class: "box", style: placed(within) })));
}

/** Changed print comes first. Each close-up leads to its place on the stage. */
export function closeUps(differences, pictures, { element, zoom }) {
  if (!differences.length) return null;
  const order = Object.keys(KINDS);
  const ranked = [...differences.entries()].sort(([, a], [, b]) => order.indexOf(a.kind) - order.indexOf(b.kind));
  const card = ([at, { kind, box }]) => {
    const click = () => {
      zoom.onto(box);
      element.scrollIntoView({ block: "nearest" });
    };
    const title = html("span", { class: "kind" }, html("b", {}, String(at + 1)), KINDS[kind]);
    return html("li", {}, button({ class: `close-up ${kind}`, "data-key": `place ${at}`, click }, title, pictures.map((each) => closeUp(each, box))));
  };
  const list = html("ul", {}, ranked.slice(0, AT_FIRST).map(card));
  const rest = ranked.length > AT_FIRST && button({ class: "button more" }, `Show all ${ranked.length} places`);
  if (rest) {
    rest.addEventListener("click", () => {
      refill(list, ranked.map(card));
      list.children[AT_FIRST].firstChild.focus();
      rest.remove();
    });
  }
  const unclear = differences.some(({ kind }) => kind === "unclear") && html("p", { class: "small" }, UNCLEAR);
  return html("section", { class: "close-ups", "aria-label": "The places, enlarged" }, list, rest, unclear);
}
