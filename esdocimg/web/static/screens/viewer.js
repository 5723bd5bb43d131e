// The stored `page`, opened from any screen, with `corners` outlined on it or a second page `beside` it.

import { go } from "../address.js";
import { siblingId } from "../api.js";
import { html, icon, link } from "../dom.js";
import { findElsewhere, particulars, sheet, storedPage, title } from "../parts/sheet.js";
import { clamp } from "../parts/zoom.js";
import { nameOf, number } from "../words.js";

export async function viewer(address, signal) {
  const [page, other] = await Promise.all(
    ["page", "beside"].map((name) => address.get(name) && storedPage(address.get(name), signal)),
  );
  const out = address.closed;
  const beside = (to) => other && siblingId(other.id, clamp(other.page + to - page.page, 1, other.pages));
  const turned = (to) =>
    Number.isInteger(to) &&
    to >= 1 &&
    to <= page.pages &&
    out.with({ page: siblingId(page.id, to), beside: beside(to) });
  const turn = (to) => turned(to) && go(turned(to), { replace: true });

  const keys = { Escape: () => go(out), ArrowLeft: () => turn(page.page - 1), ArrowRight: () => turn(page.page + 1) };
  const key = (event) =>
    event.defaultPrevented || event.altKey || event.metaKey || event.target.matches("input") || keys[event.key]?.();
  addEventListener("keydown", key, { signal });

  const step = (way, sign, label) => {
    const to = turned(page.page + way);
    return html(
      "a",
      {
        href: to && String(to),
        class: "button square",
        role: "link",
        "aria-label": label,
        "aria-disabled": !to,
        "data-key": sign,
        "data-replace": true,
      },
      icon(sign),
    );
  };
  const change = (event) => turn(event.target.valueAsNumber);
  const pager =
    page.pages > 1 &&
    html(
      "div",
      { class: "pager" },
      step(-1, "back", "Previous page"),
      html("input", {
        type: "number",
        min: 1,
        max: page.pages,
        value: page.page,
        "aria-label": `Page, of ${number(page.pages)}`,
        "data-key": "number",
        change,
      }),
      step(1, "next", "Next page"),
      link(address.to("library", { file: page.id }), { class: "button" }, "All pages"),
    );
  const labelled = (each) => each && { image: each.image, label: `${nameOf(each.path)}, page ${each.page}` };
  const outlined = address.fractions("corners", 8);
  const corners = outlined && [0, 2, 4, 6].map((at) => outlined.slice(at, at + 2));
  const shown = { first: labelled(page), second: labelled(other), corners, select: findElsewhere(address, page) };
  const back = link(out, { class: "back" }, icon("back"), "Back");
  return {
    title: `${nameOf(page.path)}, viewed`,
    content: sheet(shown, [back, title(page, "h1"), pager], particulars(address, page)),
  };
}
