// Taking files from the user: by a button, by dropping and by pasting.

import { button, html } from "../dom.js";

export function chooser(label, take, { input: inputAttributes = { multiple: true }, ...attributes } = {}) {
  const input = html("input", { type: "file", hidden: true, ...inputAttributes });
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  });
  return [button({ ...attributes, click: () => input.click() }, label), input];
}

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
