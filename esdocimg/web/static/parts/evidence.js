// What was seen to differ, each place enlarged, and how much could be checked at all.

import { button, html, refill, whenLoaded } from "../dom.js";
import { KINDS } from "../outcomes.js";
import { counted, given, percent } from "../words.js";
import { placed } from "./selection.js";
import { clamp } from "./zoom.js";

const [WIDTH, HEIGHT] = [600, 130];
// A close-up spans at least this share of the page's width, and this many times its box.
const [LEAST_SPAN, SURROUNDINGS] = [0.24, 1.3];
const AT_FIRST = 3;
const UNCLEAR = "A change where the print was not checked would have gone unseen. Compare those places by eye.";

export function checkedShare(checked) {
  const text = checked === 1 ? "All the print in the picture" : `${percent(checked)} of the print in the picture`;
  return html(
    "div",
    { class: "checked" },
    html("meter", { value: checked, "aria-label": "Checked" }),
    html("p", { class: "small" }, `${text} was clear enough to show a changed digit.`),
  );
}

export function tally(differences) {
  const counts = Object.entries(KINDS).map(([kind, name]) => [
    kind,
    name,
    differences.filter((each) => each.kind === kind).length,
  ]);
  const entry = ([kind, name, count]) =>
    count > 0 && html("li", { class: kind }, `${name}: ${counted(count, "place")}`);
  return differences.length > 0 && html("ul", { class: "tally" }, counts.map(entry));
}

/** The part of the page to show for a box, as its corner and its extent in fractions of the page. */
function surroundings([left, top, right, bottom], { naturalWidth, naturalHeight }) {
  const flatness = ((HEIGHT / WIDTH) * naturalWidth) / naturalHeight;
  const across = Math.max(LEAST_SPAN, SURROUNDINGS * (right - left), (SURROUNDINGS * (bottom - top)) / flatness);
  return [(left + right - across) / 2, (top + bottom - across * flatness) / 2, across, across * flatness];
}

/** A part of an image, given as its corner and its extent in fractions. */
export function cutOut(image, part, width, height) {
  const canvas = html("canvas", { width, height });
  whenLoaded(image, () => {
    const source = part.map((share, at) => share * (at % 2 ? image.naturalHeight : image.naturalWidth));
    Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(
      image,
      ...source,
      0,
      0,
      width,
      height,
    );
  });
  return canvas;
}

/** Where a picture shows the difference of this number, if it does. */
export const boxOn = (picture, difference, at) => (picture.boxes ? picture.boxes[at] : difference.box);

/** A picture without `boxes` of its own lies in the frame of the first, and may still be loading. */
function crop({ image, boxes, label, short = label }, box, first) {
  const part = surroundings(box, boxes ? image : first.image);
  const within = box.map((edge, at) => clamp((edge - part[at % 2]) / part[2 + (at % 2)], 0, 1));
  return html(
    "span",
    { class: "crop" },
    short,
    html("span", { class: "cut" }, cutOut(image, part, WIDTH, HEIGHT), html("span", { class: "box", style: placed(within) })),
  );
}

/** The words on each side, if either has any. They stand outside any button, so that they can be selected. */
function wording({ kind, was, now }) {
  const side = (tag, words) =>
    words ? html(tag, {}, given(words)) : html("i", {}, words === "" ? "nothing" : "not read");
  return (
    (was || now) && html("p", { class: "wording" }, kind !== "added" && [side("del", was), " → "], side("ins", now))
  );
}

/** The gravest come first, and the rest on request. Each leads to its place on the stage, and so does a `chosen` one. */
export function closeUps(differences, pictures, { element, zoom }, chosen) {
  if (!differences.length) return null;
  const order = Object.keys(KINDS);
  const ranked = [...differences.entries()].sort(([, a], [, b]) => order.indexOf(a.kind) - order.indexOf(b.kind));
  const card = ([at, difference]) => {
    const { kind } = difference;
    const boxes = pictures.map((picture) => boxOn(picture, difference, at));
    const click = () => {
      if (boxes.slice(0, 2).some(Boolean)) zoom.onto(...boxes.slice(0, 2));
      element.scrollIntoView({ block: "nearest" });
    };
    if (at === chosen) {
      const shown = new ResizeObserver(() => (shown.disconnect(), click()));
      shown.observe(element);
    }
    const title = html("span", { class: "kind" }, html("b", { class: "badge" }, String(at + 1)), KINDS[kind]);
    const crops = pictures.map((picture, side) => boxes[side] && crop(picture, boxes[side], pictures[0]));
    return html(
      "li",
      { class: `close-up ${kind}` },
      button({ class: "place", "data-key": `place ${at}`, click }, title, crops),
      wording(difference),
    );
  };
  if (chosen in differences) ranked.sort(([a], [b]) => (a < chosen) - (b < chosen) || a - b);
  const list = html("ul", {}, ranked.slice(0, AT_FIRST).map(card));
  const others = ranked.length - AT_FIRST;
  const rest = others > 0 && button({ class: "button more" }, `Enlarge ${counted(others, "more place")}`);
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
