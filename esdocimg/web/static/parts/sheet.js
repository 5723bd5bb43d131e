// A page on its stage, with what is known of it at the side.

import { Address, go, packed } from "../address.js";
import { call, loadImage, pageUrl, request } from "../api.js";
import { html, link, toast } from "../dom.js";
import { given, number, splitPath, withCommand } from "../words.js";
import { closeUps } from "./evidence.js";
import { stage } from "./stage.js";

/**
 * `shown` is as for `stage`, and may have `further` pictures and a `chosen` difference for the close-ups.
 * On a phone the stage comes between `about` and `details`.
 */
export function sheet(shown, about, ...details) {
  const made = stage(shown);
  return html(
    "div",
    { class: "sheet card" },
    html("div", { class: "about" }, about),
    made.element,
    closeUps(shown.differences ?? [], [shown.first, shown.second, shown.further].flat().filter(Boolean), made, shown.chosen),
    html("div", { class: "details" }, details),
  );
}

/** A stored page's particulars and picture. The first tells why, if the second cannot be had. */
export async function storedPage(id, signal) {
  const [page, image] = await Promise.allSettled([call(pageUrl(id), { signal }), loadImage(pageUrl(id, "faithful"))]);
  if (page.reason ?? image.reason) throw page.reason ?? image.reason;
  return { ...page.value, image: image.value };
}

// By the record of a place, the URL of its straightened picture. That goes when the job is forgotten.
const laid = new WeakMap();

/** An image that shows a job's picture as it lies on a page, once the server has laid it there. */
export function straightened(job, picture, place, signal) {
  const image = html("img", { alt: "", draggable: "false", src: laid.get(place) });
  async function load() {
    const reply = await request(pageUrl(place.id, "straightened", { corners: place.corners.join() }), {
      form: { picture: picture.blob },
      signal,
    });
    laid.set(place, job.hold(await reply.blob()).url);
    image.src = laid.get(place);
  }
  if (!laid.has(place)) load().catch((error) => signal.aborted || error.status < 500 || toast(error.message));
  return image;
}

export const findElsewhere = (address, page) => (box) =>
  go(address.to("containing", { under: null, from: page.id, box: packed(box) }));

export function title(page, level = "h2") {
  const { folder, name } = splitPath(page.path);
  return html(
    "div",
    { class: "title" },
    html(level, { tabindex: -1 }, given(name)),
    html(
      "p",
      {},
      html("strong", {}, `Page ${number(page.page)}`),
      page.pages > 1 && ` of ${number(page.pages)}`,
      folder && [" · ", link(new Address("library", { under: folder }), {}, given(folder))],
    ),
  );
}

/** Its tags and fields, and what can be done with it. */
export function particulars(address, page, ...actions) {
  const fields = [...(page.document == null ? [] : [["Id", page.document]]), ...Object.entries(page.fields)];
  return [
    page.tags.length > 0 &&
      html(
        "div",
        { class: "chips" },
        page.tags.map((tag) => link(new Address("library", { tag }), { class: "chip" }, given(tag))),
      ),
    fields.length > 0 &&
      html(
        "dl",
        {},
        fields.map(([name, value]) => [html("dt", {}, given(name)), html("dd", {}, given([value].flat().join(", ")))]),
      ),
    html(
      "div",
      { class: "actions" },
      page.original && link(page.original, { class: "button primary wide", target: "_blank" }, "Open the original"),
      actions,
      link(address.to("colors", { under: null, like: page.id }), { class: "button" }, "Similar colours"),
    ),
    page.no_original &&
      html("p", { class: "small no-original" }, "This is the stored preview, in grey. ", withCommand(page.no_original)),
  ];
}
