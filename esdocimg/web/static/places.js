// Where the user was on each screen, so that Back and a reload lead to the same place.

import { byId, findKey, keyOf } from "./dom.js";

history.scrollRestoration = "manual";

export function remember(address) {
  const focused = byId("screen").contains(document.activeElement) ? keyOf(document.activeElement) : null;
  sessionStorage.setItem(String(address), JSON.stringify({ top: scrollY, focused }));
}

/** Go to the remembered place. On a screen that is new, go to its top, unless it has only changed a little. */
export function restore(address, stay) {
  const [screen, place] = [byId("screen"), JSON.parse(sessionStorage.getItem(String(address)))];
  if (!stay) scrollTo(0, place?.top ?? 0);
  if (document.activeElement !== document.body && document.activeElement.offsetParent) return;
  const target = screen.querySelector("[autofocus]") || findKey(screen, place?.focused) || screen.querySelector("h1");
  target?.focus({ preventScroll: true });
}
