// Where the user was on each screen, so that Back and a reload lead to the same place.

import { byId, findKey, keyOf } from "./dom.js";

history.scrollRestoration = "manual";

// Safari does not focus a link that is tapped.
byId("screen").addEventListener("click", (event) => event.target.closest("a")?.focus({ preventScroll: true }));

function inView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** The place is a control in view and its height in the window, which hold when the window takes another shape. */
export function remember(address) {
  const screen = byId("screen");
  const focused = screen.contains(document.activeElement) ? keyOf(document.activeElement) : null;
  const candidates = [findKey(screen, focused), ...(scrollY ? screen.querySelectorAll(".tile") : [])];
  const anchor = candidates.find((each) => each && inView(each));
  const place = { top: scrollY, focused, anchor: keyOf(anchor), width: innerWidth };
  if (anchor) place.height = anchor.getBoundingClientRect().top / innerHeight;
  sessionStorage.setItem(String(address), JSON.stringify(place));
}

function scrollBack(place) {
  const anchor = findKey(byId("screen"), place.anchor);
  if (!anchor) return scrollTo(0, place.top ?? 0);
  scrollBy(0, anchor.getBoundingClientRect().top - place.height * innerHeight);
  if (place.width !== innerWidth) anchor.scrollIntoView({ block: "nearest" });
}

/** Go to the remembered place. On a screen that is new, go to its top, unless it has only changed a little. */
export function restore(address, stay) {
  const [screen, place] = [byId("screen"), JSON.parse(sessionStorage.getItem(String(address))) ?? {}];
  if (!stay) scrollBack(place);
  if (document.activeElement !== document.body && document.activeElement.offsetParent) return;
  const target = screen.querySelector("[autofocus]") || findKey(screen, place.focused) || screen.querySelector("h1");
  target?.focus({ preventScroll: true });
}
