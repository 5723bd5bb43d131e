// A page, large, with the evidence on it, and a second picture beside it or over it.

import { here, note } from "../address.js";
import { button, html, icon, svg, whenLoaded } from "../dom.js";
import { coverage } from "../geometry.js";
import { KINDS } from "../outcomes.js";
import { boxOn } from "./evidence.js";
import { placed, selection } from "./selection.js";
import { Zoom } from "./zoom.js";

// A picture that takes in more of the page than this gets no outline.
const WHOLE = 0.85;
// More numbers than this have no room beside the page.
const MOST_NUMBERS = 24;
const NUMBER_HEIGHT = 1.2;
const HINT =
  "Drag a box around a logo, a stamp or a passage. Or move this one with the arrow keys, resize it with Shift, and press Enter.";

/** Where a picture lies on the page. It is cut off at the page's edges. */
export const outline = (corners) =>
  corners &&
  coverage(corners) < WHOLE &&
  svg(
    "svg",
    { class: "outline", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("polygon", { points: corners.join(" ") }),
  );

const boxes = (differences) =>
  differences.map(
    ({ kind, box }) => box && html("div", { class: `box ${kind}`, style: placed(box), title: KINDS[kind] }),
  );

/** Each box's number stands off the page's nearer edge, where it hides no print, and below any that is in its way. */
function numbers(differences) {
  const marks = differences
    .map(({ kind, box }, at) => ({ kind, box, label: String(at + 1) }))
    .filter(({ box }) => box)
    .map(({ box: [left, top, right, bottom], ...mark }) => ({
      ...mark,
      side: left + right < 1 ? "left" : "right",
      level: 50 * (top + bottom),
    }))
    .sort((a, b) => a.level - b.level);
  const column = (side) =>
    marks
      .filter((mark) => mark.side === side)
      .map(({ kind, label }, at, all) => {
        const least = all.slice(0, at + 1).map(({ level }, above) => `${level}% + ${(at - above) * NUMBER_HEIGHT}rem`);
        return html("span", { class: `badge ${kind} ${side}`, style: { top: `max(${least})` } }, label);
      });
  return differences.length <= MOST_NUMBERS && ["left", "right"].map(column);
}

/**
 * `first` and `second` are each an `image` and its `label`. If they are `aligned`, they share one frame, in which the
 * `differences` lie, and the second may still be loading. If not, each may have its own `boxes` for them.
 * `select` gets a box that the user marks on the first.
 */
export function stage({ first, second, aligned, corners, differences = [], select }) {
  const zoom = new Zoom();
  const over = aligned && second && html("img", { class: "over", alt: "", draggable: "false" });
  if (over) whenLoaded(second.image, () => (over.src = second.image.src));

  function pane(picture, ...layers) {
    const { image, label } = picture;
    const own = differences.map((each, at) => ({ ...each, box: boxOn(picture, each, at) }));
    const plane = html("div", { class: "plane" }, image, layers, boxes(own), numbers(own));
    const frame = html(
      "div",
      { class: "frame", tabindex: 0, role: "img", "aria-label": `${label}. Plus and minus zoom, and the arrows move.` },
      plane,
    );
    zoom.add(frame, plane, aligned ? first.image : image);
    return {
      frame,
      plane,
      element: html("figure", { class: "pane" }, second && html("figcaption", { class: "label" }, label), frame),
    };
  }

  const main = pane(first, over, outline(corners));
  const panes = html("div", { class: "panes" }, main.element, second && pane(second).element);
  new ResizeObserver(() => {
    const { naturalWidth: width, naturalHeight: height } = first.image;
    const fit = (across, down) => Math.min(panes.clientWidth / across / width, panes.clientHeight / down / height);
    panes.classList.toggle("stacked", fit(1, 2) > fit(2, 1));
  }).observe(panes);

  const element = html("div", { class: "stage" });
  element.style.setProperty("--shape", first.image.naturalHeight / first.image.naturalWidth);
  const hint = html("p", { class: "hint", role: "status" });
  const tool = select && button({ class: "tool worded", "aria-pressed": false }, "Find a part elsewhere");
  const switched = (on) => {
    tool.ariaPressed = on;
    hint.textContent = on ? HINT : "";
  };
  tool?.addEventListener("click", selection(main.frame, main.plane, select, switched));
  const zooming = [
    ["minus", "Zoom out", zoom.out],
    ["plus", "Zoom in", zoom.in],
    ["fit", "Show the whole page", zoom.whole],
  ];
  const tools = html(
    "div",
    { class: "tools" },
    second && modes(element, over),
    html(
      "div",
      { class: "group end" },
      tool,
      zooming.map(([sign, label, click]) =>
        button({ class: "tool", title: label, "aria-label": label, click }, icon(sign)),
      ),
    ),
  );
  element.append(tools, hint, panes);
  return { element, zoom };
}

/** The choice between the page alone, the two side by side, and one over the other. */
function modes(element, over) {
  const names = { alone: "Page", beside: "Side by side", ...(over && { over: "Overlay" }) };
  const buttons = Object.entries(names).map(([value, label]) =>
    button({ class: "tool worded", value, click: () => (show(value), note({ show: value })) }, label),
  );
  const fade = html("input", {
    type: "range",
    value: 50,
    "aria-label": "From the page to the picture",
    input: () => (over.style.opacity = fade.value / 100),
  });
  function show(mode) {
    element.dataset.mode = mode;
    for (const each of buttons) each.ariaPressed = each.value === mode;
    fade.hidden = mode !== "over";
  }
  const asked = here().get("show");
  show(Object.hasOwn(names, asked) ? asked : over && matchMedia("(max-width: 56rem)").matches ? "alone" : "beside");
  return [html("div", { class: "group", role: "group", "aria-label": "View" }, buttons), fade];
}
