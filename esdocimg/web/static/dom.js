// Building elements. Strings only ever become text nodes or attribute values, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (attributes, ...children) =>
  html("button", { type: "button", class: "button", ...attributes }, ...children);

export const link = (address, attributes, ...children) =>
  html("a", { href: String(address), ...attributes }, ...children);

const ICONS = {
  tick: "M7 12.5l3.5 3.5 6.5-7.5",
  waves: "M7 10c3-3 7 3 10 0M7 15c3-3 7 3 10 0",
  dash: "M8 12h8",
  alert: "M12 7v6M12 17v.1",
  dots: "M7 12h.1M12 12h.1M17 12h.1",
  back: "M14.5 6l-6 6 6 6",
  next: "M9.5 6l6 6-6 6",
  plus: "M6 12h12M12 6v12",
  minus: "M6 12h12",
  fit: "M5 9V5h4M15 5h4v4M19 15v4h-4M9 19H5v-4",
  cross: "M7 7l10 10M17 7L7 17",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export const whenLoaded = (image, use) => (image.naturalWidth ? use() : image.addEventListener("load", use));

/** What tells a control from the others, even after it has been made anew. */
export const keyOf = (element) => element?.dataset.key ?? element?.getAttribute("href");

export const findKey = (root, key) =>
  key ? [...root.querySelectorAll("[data-key], a")].find((each) => keyOf(each) === key) : null;

/** Replace an element's content, and leave the keyboard's focus where it was. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && keyOf(document.activeElement);
  element.replaceChildren(...present(children));
  findKey(element, key)?.focus({ preventScroll: true });
}

/** Show a message at the edge of the window, or take it away with null. */
export function toast(message) {
  byId("toast").hidden = !message;
  byId("toast-text").textContent = message ?? "";
}
