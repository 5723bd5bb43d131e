// Pages, files and folders as small pictures.

import { Address, here, note, travel } from "../address.js";
import { pageUrl } from "../api.js";
import { button, html, link, toast } from "../dom.js";
import { overview } from "../overview.js";
import { given, nameOf } from "../words.js";
import { growing } from "./progress.js";

// Twice a tile's own size is sharp on any screen.
const SIDE = 400;

export const tileUrl = (id) => pageUrl(id, "picture", { size: SIDE });

// A picture that fails tells of a removed page, a lost server or an expired cookie.
const picture = (src) => html("img", { src, alt: "", loading: "lazy", error: () => overview.poll() });

/** Instead of an address, `target` may hold changes to the present one, which its link then keeps up with. */
export function tile(target, { src, name, remark, kind = "", title, current, replace }, ...overlays) {
  const changes = target instanceof Address ? null : JSON.stringify(target);
  const attributes = {
    class: `tile ${kind}`,
    title,
    "aria-current": current ? "true" : null,
    "data-replace": replace,
    "data-key": changes,
    "data-changes": changes,
  };
  const mount = html("span", { class: "mount" }, src && html("span", { class: "leaf" }, picture(src), overlays));
  return html(
    "li",
    {},
    link(
      changes ? here().with(target) : target,
      attributes,
      mount,
      given(name, { class: "name" }),
      html("span", { class: "remark" }, remark),
    ),
  );
}

travel.addEventListener("note", () => {
  const address = here();
  for (const each of document.querySelectorAll("a[data-changes]"))
    each.href = address.with(JSON.parse(each.dataset.changes));
});

export const pageTile = (address, page, remark, options = {}, ...overlays) =>
  tile(
    address,
    {
      src: tileUrl(page.id),
      name: nameOf(page.path),
      title: page.path,
      remark: `Page ${page.page}${remark ? ` · ${remark}` : ""}`,
      ...options,
    },
    overlays,
  );

export const grid = (...tiles) => html("ul", { class: "tiles" }, tiles);

/** A job's lines in a row, to choose the `item` from, once there are several. `tell` sums them up. */
export function strip(job, signal, chosen, describe, tell) {
  const entry = (line, at) => {
    const { tone, word, below, ...rest } = describe(line);
    return tile(
      { item: at, hit: null, change: null },
      { ...rest, kind: tone, remark: [word, below], current: line === chosen, replace: true },
    );
  };
  const [summary, list] = [
    html("h2", { class: "summary" }),
    growing(html("ul", { class: "strip" }), job, signal, entry),
  ];
  const element = html("section", { class: "items" }, summary, list);
  job.watch(signal, () => {
    element.hidden = job.lines.length < 2;
    summary.textContent = tell();
  });
  const reveal = new ResizeObserver(() => {
    const current = list.querySelector("[aria-current]");
    if (current) list.scrollLeft = current.parentNode.offsetLeft - (list.clientWidth - current.clientWidth) / 2;
  });
  reveal.observe(list);
  return element;
}

/**
 * A list that grows by `step` at "Show more". The address says how far, so that Back and a reload show as much.
 * `more(count)` gives up to so many further elements, and whether they were the last.
 */
export async function paged(list, address, signal, step, more) {
  const next = button({ class: "button more", "data-key": "more" }, "Show more");
  async function extend(wanted) {
    while (!next.hidden && list.children.length < wanted) {
      const [elements, last] = await more(wanted - list.children.length);
      list.append(...elements);
      next.hidden = last;
    }
  }
  next.addEventListener("click", async () => {
    if (next.ariaBusy) return;
    const before = list.children.length;
    next.ariaBusy = true;
    note({ shown: before + step }); // First, since a change in the library may have the screen drawn again meanwhile.
    overview.poll();
    try {
      await extend(before + step);
      list.children[before]?.querySelector("a")?.focus({ preventScroll: true });
    } catch (error) {
      if (!signal.aborted && error.status !== 401) toast(error.message);
    }
    next.ariaBusy = null;
  });
  await extend(Math.max(address.number("shown") ?? 0, step));
  return [list, next];
}

/** For `paged`, of items that are all at hand. */
export function portions(items, element) {
  let taken = 0;
  return (count) => [items.slice(taken, (taken += count)).map(element), taken >= items.length];
}
