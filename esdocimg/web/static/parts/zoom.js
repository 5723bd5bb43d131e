// Zooming and panning, by mouse, touch and keyboard. Several panes can share one view.

const MOST_ZOOM = 16;
const STEP = 1.6;
// There is room in it for a box's number.
const MARGIN = 23;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The zoom is 1 where the whole page fits. The centre, and each pane's `shift` from it, are in fractions of the page. */
export class Zoom {
  level = 1;
  #centre = [0.5, 0.5];
  #panes = [];

  /** `plane` is moved within `frame`, and has the shape of `image`. */
  add(frame, plane, image) {
    const pane = { frame, plane, shape: [image.naturalWidth, image.naturalHeight], shift: [0, 0] };
    this.#panes.push(pane);
    new ResizeObserver(() => this.#lay()).observe(frame);
    this.#listen(pane);
  }

  in = () => this.#scale(STEP);
  out = () => this.#scale(1 / STEP);
  whole = () => this.#scale(0);

  /** Bring each pane's box to its middle, with some of its surroundings. A pane that has none follows the others. */
  onto(...boxes) {
    const [left, top, right, bottom] = boxes.find(Boolean);
    const { room, size } = this.#measure(this.#panes[0]);
    const levels = boxes
      .filter(Boolean)
      .flatMap((box) => [box[2] - box[0] + 0.12, box[3] - box[1] + 0.08])
      .map((extent, at) => (this.level * room[at % 2]) / (size[at % 2] * extent));
    this.level = clamp(Math.min(...levels), 1, MOST_ZOOM);
    this.#centre = [(left + right) / 2, (top + bottom) / 2];
    for (const [at, pane] of this.#panes.entries())
      pane.shift = this.#centre.map((own, axis) => (boxes[at] ? (boxes[at][axis] + boxes[at][2 + axis]) / 2 - own : 0));
    this.#lay();
  }

  #measure({ frame, shape }) {
    const room = [frame.clientWidth, frame.clientHeight].map((side) => Math.max(side - 2 * MARGIN, 1));
    const scale = this.level * Math.min(room[0] / shape[0], room[1] / shape[1]);
    return { room, size: shape.map((side) => side * scale) };
  }

  #lay() {
    for (const pane of this.#panes.filter(({ frame }) => frame.clientWidth)) {
      const { room, size } = this.#measure(pane);
      const centre = this.#centre.map((at, axis) => {
        const half = Math.min(room[axis] / size[axis] / 2, 0.5);
        return clamp(at + pane.shift[axis], half, 1 - half);
      });
      if (pane === this.#panes[0]) {
        const moved = centre.map((at, axis) => at - this.#centre[axis]);
        for (const other of this.#panes.filter(({ shift }) => shift.some(Boolean)))
          other.shift = other.shift.map((own, axis) => own - moved[axis]);
        this.#centre = centre;
      }
      const [left, top] = centre.map((at, axis) => `${MARGIN + room[axis] / 2 - at * size[axis]}px`);
      Object.assign(pane.plane.style, { left, top, width: `${size[0]}px`, height: `${size[1]}px` });
      pane.frame.classList.toggle("zoomed", this.level > 1);
    }
  }

  /** The page's point that is `offset` pixels from the pane's middle stays where it is. */
  #scale(factor, pane = this.#panes[0], offset = [0, 0]) {
    const before = this.#measure(pane).size;
    this.level = clamp(this.level * factor, 1, MOST_ZOOM);
    const after = this.#measure(pane).size;
    this.#centre = this.#centre.map((at, axis) => at + offset[axis] / before[axis] - offset[axis] / after[axis]);
    this.#lay();
  }

  #pan(pane, pixels) {
    const { size } = this.#measure(pane);
    this.#centre = this.#centre.map((at, axis) => at - pixels[axis] / size[axis]);
    this.#lay();
  }

  #listen(pane) {
    const { frame } = pane;
    const pointers = new Map();
    const offset = ({ clientX, clientY }) => {
      const { x, y, width, height } = frame.getBoundingClientRect();
      return [clientX - x - width / 2, clientY - y - height / 2];
    };
    frame.addEventListener("pointerdown", (event) => {
      if (event.defaultPrevented || event.button) return;
      pointers.set(event.pointerId, offset(event));
      frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    frame.addEventListener("pointermove", (event) => {
      const [from, to] = [pointers.get(event.pointerId), offset(event)];
      if (!from) return;
      const other = [...pointers.values()].find((each) => each !== from);
      const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      if (other) this.#scale(apart(to) / apart(from), pane, other);
      else this.#pan(pane, [to[0] - from[0], to[1] - from[1]]);
      pointers.set(event.pointerId, to);
    });
    frame.addEventListener("dblclick", (event) => this.#scale(this.level > 1 ? 0 : STEP ** 2, pane, offset(event)));
    const wheel = (event) => {
      // A plain wheel scrolls the window until the page is zoomed.
      if (event.ctrlKey || event.metaKey)
        this.#scale(Math.exp(-clamp(event.deltaY, -30, 30) / 100), pane, offset(event));
      else if (this.level > 1) this.#pan(pane, [-event.deltaX, -event.deltaY]);
      else return;
      event.preventDefault();
    };
    frame.addEventListener("wheel", wheel, { passive: false });
    frame.addEventListener("keydown", (event) => {
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      const action = { "+": this.in, "=": this.in, "-": this.out, 0: this.whole }[event.key];
      if (action) action();
      else if (this.level > 1 && event.key in ARROWS)
        this.#pan(
          pane,
          ARROWS[event.key].map((way) => -60 * way),
        );
      else return;
      event.preventDefault();
    });
  }
}
