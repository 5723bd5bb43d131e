// In the place of a screen that could not be made.

import { Address, redraw } from "../address.js";
import { button, html, link } from "../dom.js";
import { message } from "../parts/cards.js";
import { sentence } from "../words.js";

export function failure(error, address) {
  const title = error.status === 404 ? "No longer in the library" : "This cannot be shown";
  const out = address.get("page") ? address.closed : new Address("library");
  const actions = html(
    "div",
    { class: "actions" },
    link(out, { class: "button" }, address.get("page") ? "Back" : "To the library"),
    error.status !== 404 && button({ click: redraw }, "Try again"),
  );
  return {
    title,
    content: message({ tone: "bad", sign: "alert", title, meaning: sentence(error.message) }, {}, actions),
    filters: error.status === 400 && {},
    stale: error.passing && "current",
  };
}
