// Taking files from the user: by a button, by dropping and by pasting.

import { button, byId, html } from "../dom.js";
import { overview } from "../overview.js";

export function chooser(label, take, { input: inputAttributes = { multiple: true }, ...attributes } = {}) {
  const input = html("input", { type: "file", hidden: true, ...inputAttributes });
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  });
  return [button({ ...attributes, click: () => input.click() }, label), input];
}

/** An address that has a `run` comes here when the files of that are gone, as after a reload. */
export const dropZone = (address, hint, buttons) =>
  html(
    "div",
    { class: "drop" },
    byId("art").content.cloneNode(true),
    html("p", { class: "dropping" }, hint),
    html("div", { class: "actions" }, buttons),
    html(
      "p",
      { class: "small" },
      `JPEG, PNG, HEIC, TIFF, PDF and more, up to ${overview.latest.upload_limit / 1e6}\u00a0MB. Files are not kept`,
      address.get("run") ? ", so choose yours again." : ".",
    ),
  );

export function listenForFiles(take) {
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  const hand = (files) => files.length && take([...files]);
  addEventListener("paste", (event) => hand(event.clipboardData.files));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dragging(event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => dragging(false));
  addEventListener("drop", (event) => {
    const taken = event.defaultPrevented; // by a place that wants the files for itself
    event.preventDefault();
    dragging(false);
    if (!taken) hand(event.dataTransfer.files);
  });
}
