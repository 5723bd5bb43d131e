// Marking a box on a page, by dragging or with the arrow keys.

import { html } from "../dom.js";
import { ARROWS, clamp } from "./zoom.js";

const LEAST_PIXELS = 12;
const KEY_STEP = 0.02;
const FIRST_BOX = [0.2, 0.2, 0.8, 0.4];

export const placed = ([left, top, right, bottom]) => ({
  left: `${100 * left}%`,
  top: `${100 * top}%`,
  width: `${100 * (right - left)}%`,
  height: `${100 * (bottom - top)}%`,
});

/**
 * A mouse can drag a box whenever the page is not zoomed. Fingers, keys and zoomed pages need the tool, which the
 * result switches on and off. `chosen` gets the box in fractions of the page, and `switched` whether the tool is on.
 */
export function selection(frame, plane, chosen, switched) {
  const mark = html("div", { class: "selection", hidden: true });
  let [active, box] = [false, null];
  plane.append(mark);

  function show(next) {
    box = next?.map((edge) => clamp(edge, 0, 1));
    mark.hidden = !box;
    if (box) Object.assign(mark.style, placed(box));
  }

  function toggle() {
    active = !active;
    frame.classList.toggle("selecting", active);
    show(active ? FIRST_BOX : null);
    switched(active);
    frame.focus({ preventScroll: true });
  }

  function drag(start) {
    if (start.button || !(active || (start.pointerType === "mouse" && !frame.classList.contains("zoomed")))) return;
    start.preventDefault();
    frame.setPointerCapture(start.pointerId);
    const { x, y, width, height } = plane.getBoundingClientRect();
    const ended = new AbortController();
    const during = (type, listener) => frame.addEventListener(type, listener, { signal: ended.signal });
    show(null);
    during("pointermove", (now) => {
      const across = [start.clientX, now.clientX].map((at) => (at - x) / width).sort((a, b) => a - b);
      const down = [start.clientY, now.clientY].map((at) => (at - y) / height).sort((a, b) => a - b);
      show([across[0], down[0], across[1], down[1]]);
    });
    during("pointerup", () => {
      if (box && Math.min((box[2] - box[0]) * width, (box[3] - box[1]) * height) >= LEAST_PIXELS) chosen(box);
      else show(null);
    });
    during("lostpointercapture", () => ended.abort());
  }

  function key(event) {
    if (!active) return;
    if (event.key === "Escape") toggle();
    else if (event.key === "Enter" && box) chosen(box);
    else if (event.key in ARROWS) {
      const [across, down] = ARROWS[event.key].map((way) => way * KEY_STEP);
      const steps = event.shiftKey ? [0, 0, across, down] : [across, down, across, down];
      const next = (box ?? FIRST_BOX).map((edge, at) => edge + steps[at]);
      if (
        next.every((edge) => edge > -1e-6 && edge < 1 + 1e-6) &&
        Math.min(next[2] - next[0], next[3] - next[1]) > KEY_STEP / 2
      )
        show(next);
    } else return;
    event.preventDefault();
  }

  frame.addEventListener("pointerdown", drag, { capture: true });
  frame.addEventListener("keydown", key, { capture: true });
  frame.classList.add("selectable");
  return toggle;
}
