// The library: the folder `under`, the files whose name holds the words of `name`, or the pages of `file`.

import { withQuery } from "../address.js";
import { call, pageUrl, siblingId } from "../api.js";
import { html, link } from "../dom.js";
import { heading } from "../parts/cards.js";
import { grid, paged, portions, tile, tileUrl } from "../parts/tiles.js";
import { counted, given, nameOf, splitPath, withCommand } from "../words.js";

const STEP = 42;
const MOST_AT_ONCE = 200;

export const library = (address, signal) => (address.get("file") ? pagesOfFile : folder)(address, signal);

async function folder(address, signal) {
  const name = address.get("name")?.trim();
  let listed = { folder: address.get("under") };
  const entry = (file) => {
    const shared = { src: tileUrl(file.id), title: file.folder ?? file.path };
    if (file.folder)
      return tile(address.to("library", { under: file.folder }), {
        ...shared,
        kind: "folder",
        name: nameOf(file.folder),
        remark: "Folder",
      });
    const within = name && splitPath(file.path).folder;
    const remark = [counted(file.pages, "page"), within && [" · ", given(nameOf(within))]];
    return tile(
      { page: file.id },
      { ...shared, kind: file.pages > 1 ? "several" : "", name: nameOf(file.path), remark },
    );
  };
  async function more(count) {
    const parameters = {
      ...address.filters,
      under: listed.folder,
      name,
      folders: !name,
      after: listed.next,
      count: Math.min(count, MOST_AT_ONCE),
    };
    listed = await call(withQuery("api/files", parameters), { signal });
    return [listed.files.map(entry), !listed.next];
  }
  const [list, next] = await paged(grid(), address, signal, STEP, more);
  const inside = address.get("under") && listed.folder !== listed.top;
  const title = inside ? nameOf(listed.folder) : "Library";
  const nothing =
    address.filtered || name
      ? "No file passes these filters."
      : "Nothing here yet. Add documents with `esdocimg index FOLDER`";
  const actions =
    inside &&
    html(
      "div",
      { class: "actions" },
      link(address.to("search"), { class: "button" }, "Search this folder"),
      link(address.to("duplicates"), { class: "button" }, "Find duplicates here"),
    );
  return {
    title,
    content: [
      heading(
        given(title),
        actions,
        inside ? trail(address, listed.folder, listed.top) : listed.top && html("p", {}, given(listed.top)),
      ),
      list.children.length ? [list, next] : html("p", { class: "empty" }, withCommand(nothing)),
    ],
    filters: { browsing: true },
    stale: "change",
  };
}

/** Links to the folders above, as far as the one that holds the whole library. */
function trail(address, path, top) {
  const above = [];
  for (
    let folder = splitPath(path).folder;
    folder && folder !== top && folder !== "/";
    folder = splitPath(folder).folder
  )
    above.unshift(folder);
  const step = (under, label) => [link(address.to("library", { under }), {}, given(label)), " / "];
  return html(
    "p",
    { class: "trail" },
    step(null, "Library"),
    above.map((folder) => step(folder, nameOf(folder))),
    given(nameOf(path)),
  );
}

async function pagesOfFile(address, signal) {
  const file = await call(pageUrl(address.get("file")), { signal });
  const { folder, name } = splitPath(file.path);
  const ids = Array.from({ length: file.pages }, (_, at) => [siblingId(file.id, at + 1), at + 1]);
  const entry = ([id, number]) => tile({ page: id }, { src: tileUrl(id), name: `Page ${number}` });
  const place = html(
    "p",
    {},
    counted(file.pages, "page"),
    " in ",
    link(address.to("library", { under: folder }), {}, given(folder ?? "the library")),
  );
  return {
    title: name,
    content: [heading(given(name), place), await paged(grid(), address, signal, STEP, portions(ids, entry))],
    stale: "change",
  };
}
