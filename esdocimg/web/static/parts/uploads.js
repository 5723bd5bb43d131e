// Taking files from the user: by a button, by dropping and by pasting.

import { button, byId, html, toast } from "../dom.js";
import { overview } from "../overview.js";
import { naturally } from "../words.js";

const paths = new WeakMap();

/** A file's name, after those of the folders that it was dropped or chosen in. */
export const pathOf = (file) => paths.get(file) ?? (file.webkitRelativePath || file.name);

export const inOrder = (files) => files.toSorted((a, b) => naturally(pathOf(a), pathOf(b)));

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    paths.set(file, entry.fullPath.slice(1));
    return [file];
  }
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;)
    found.push(...(await Promise.all(some.map(filesIn))));
  return inOrder(found.flat());
}

/** Give `take` the files of a drop, with all that its folders hold. */
export async function takeDropped({ dataTransfer }, take) {
  const items = [...dataTransfer.items].filter((item) => item.kind === "file");
  const read = (item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile());
  const files = (await Promise.all(items.map(read)).catch(() => [])).flat();
  if (files.length) take(files);
  else if (items.length) toast("The folder is empty, or cannot be read.");
}

export function chooser(label, take, { input: inputAttributes = { multiple: true }, ...attributes } = {}) {
  const input = html("input", { type: "file", hidden: true, ...inputAttributes });
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  });
  return [button({ ...attributes, click: () => input.click() }, label), input];
}

/** An address that has a `run` comes here when the files of that are gone, as after a reload. */
export const dropZone = (address, hint, buttons, keeping = "Files are not kept.") =>
  html(
    "div",
    { class: "drop" },
    byId("art").content.cloneNode(true),
    html("p", { class: "dropping" }, hint),
    html("div", { class: "actions" }, buttons),
    html(
      "p",
      { class: "small" },
      `JPEG, PNG, HEIC, TIFF, PDF and more, up to ${overview.latest.upload_limit / 1e6}\u00a0MB. ${keeping}`,
      address.get("run") && " Choose yours again.",
    ),
  );

export function listenForFiles(take) {
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  addEventListener("paste", ({ clipboardData: { files } }) => files.length && take([...files]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dragging(event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => dragging(false));
  addEventListener("drop", (event) => {
    const taken = event.defaultPrevented; // by a place that wants the files for itself
    event.preventDefault();
    dragging(false);
    if (!taken) takeDropped(event, take);
  });
}
