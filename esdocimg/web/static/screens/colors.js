// The pages whose colours look most like those of the page `like`.

import { call, pageUrl } from "../api.js";
import { html } from "../dom.js";
import { heading } from "../parts/cards.js";
import { grid, pageTile, paged, portions } from "../parts/tiles.js";
import { given, nameOf, percent } from "../words.js";

const [STEP, MOST] = [42, 200];

export async function colors(address, signal) {
  const id = address.get("like");
  const [model, { pages }] = await Promise.all(
    [pageUrl(id), pageUrl(id, "colors", { ...address.filters, count: MOST })].map((url) => call(url, { signal })),
  );
  const entry = (page) =>
    pageTile({ page: page.id }, page, page === model ? "this page" : `${percent(page.likeness)} alike`, {
      current: page === model,
    });
  const about = html(
    "p",
    {},
    pages.length ? "The most alike first, by their inks and where those lie, to " : "No page is near in colour to ",
    `page ${model.page} of `,
    given(nameOf(model.path)),
    ".",
  );
  return {
    title: "Similar colours",
    content: [
      heading("Similar colours", about),
      await paged(grid(), address, signal, STEP, portions([model, ...pages], entry)),
    ],
    filters: {},
  };
}
