// Showing a job while it runs, and when it has not ended well.

import { redraw } from "../address.js";
import { button, html, refill } from "../dom.js";
import { SEARCHED } from "../outcomes.js";
import { counted, percent, sentence } from "../words.js";
import { message, passwordForm } from "./cards.js";

export function restart(job) {
  job.forget();
  redraw();
}

/** A bar with Cancel while it runs; then its failure, if it has one. A password that is entered goes into `input`. */
export function status(job, signal, doing, input = {}) {
  const [text, bar] = [html("p", { role: "status" }), html("progress", { "aria-label": doing })];
  const element = html(
    "div",
    { class: "status" },
    html("div", { class: "working card" }, text, bar, button({ click: () => job.cancel() }, "Cancel")),
  );
  job.watch(signal, () => {
    if (!job.running) return refill(element, job.error && ending(job, input));
    const { done, total, waiting } = job.progress;
    const far = total > 1 ? `: ${percent(done / total)}` : done > 1 ? `: ${counted(done, "page")}` : "…";
    text.textContent = waiting ? "Waiting for other jobs to finish…" : doing + far;
    if (total > 1) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  });
  return element;
}

function ending(job, input) {
  const again = html(
    "div",
    { class: "actions" },
    button({ click: () => restart(job) }, job.cancelled ? "Start again" : "Try again"),
  );
  if (job.cancelled) {
    return message(
      {
        tone: "plain",
        sign: "dash",
        title: "Cancelled",
        meaning: job.lines.length ? "What was done until then is shown below." : "",
      },
      {},
      again,
    );
  }
  const meaning = sentence(job.error.message);
  if (!job.error.locked) return message({ tone: "bad", sign: "alert", title: "This did not work", meaning }, {}, again);
  const unlock = (password) => {
    input.password = password;
    restart(job);
  };
  return message({ ...SEARCHED.locked, meaning }, {}, passwordForm(unlock));
}

/** The line that `pick` finds among a job's. If there is none yet, the screen is drawn again when there is. */
export function awaited(job, signal, pick) {
  const line = pick();
  function check() {
    if (!pick() && job.running) return;
    job.removeEventListener("change", check);
    redraw();
  }
  if (!line && job.running) job.addEventListener("change", check, { signal });
  return line;
}

/** The line that an address names as its `item`, and no other while that may still come; else the first `notable`. */
export function itemOf(job, address, notable) {
  const item = address.number("item");
  if (item !== undefined && (job.running || item < job.lines.length)) return job.lines[item];
  return job.lines.find(notable) ?? (!job.running && job.lines[0]);
}

/** A list that gets an element for each of a job's lines, as they come. */
export function growing(list, job, signal, element) {
  let count = 0;
  job.watch(signal, () => {
    for (; count < job.lines.length; count++) list.append(element(job.lines[count], count) || "");
  });
  return list;
}
