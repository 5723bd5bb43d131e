// The shelf of thumbnails: the whole library, or the pages in colours like one page's.

import { call, chosenTags, narrowed, pageUrl } from "./api.js";
import { byId, report } from "./dom.js";
import { splitPath, tile } from "./pages.js";

let running = null;

function clear(title) {
  running?.abort();
  running = new AbortController();
  byId("shelf-title").textContent = title;
  byId("shelf-note").textContent = "Loading…";
  byId("shelf").replaceChildren();
  byId("more").hidden = true;
  return running.signal;
}

async function extend(signal, after) {
  const { pages, next } = await call(narrowed("api/pages", after && { after }), { signal });
  const tiles = pages.map((page) => tile(page));
  byId("shelf").append(...tiles);
  if (after) tiles[0]?.firstChild.focus({ preventScroll: true });
  byId("more").hidden = !next;
  byId("more").onclick = () => {
    byId("more").hidden = true;
    extend(signal, next).catch((error) => {
      report(error);
      if (!signal.aborted) byId("more").hidden = false;
    });
  };
  return pages.length;
}

export async function browse() {
  const found = await extend(clear("Library"));
  const nothing = chosenTags.size ? "No page has all of these tags." : "Nothing here yet. Add documents with: esdocimg index FOLDER";
  byId("shelf-note").textContent = found ? "Stored pages, in order of file and page." : nothing;
}

export async function colors(id) {
  const signal = clear("Similar colours");
  const [like, { pages }] = await Promise.all([call(pageUrl(id), { signal }), call(narrowed(pageUrl(id, "colors")), { signal })]);
  const model = `page ${like.page} of ${splitPath(like.path).name}`;
  byId("shelf-note").textContent = pages.length ? `The pages nearest in colour to ${model}.` : `No page is near in colour to ${model}.`;
  byId("shelf").append(...pages.map((page) => tile(page, `${Math.round(page.color * 100)}% alike`)));
}
