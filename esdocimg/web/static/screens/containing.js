// The pages that contain the `box` of the page `from`, or the picture kept as `run`.

import { packed, withQuery } from "../address.js";
import { loadImage } from "../api.js";
import { html, link, refill } from "../dom.js";
import { jobFor, kept } from "../jobs.js";
import { heading } from "../parts/cards.js";
import { cutOut } from "../parts/evidence.js";
import { growing, status } from "../parts/progress.js";
import { storedPage } from "../parts/sheet.js";
import { outline } from "../parts/stage.js";
import { grid, pageTile } from "../parts/tiles.js";
import { counted, percent } from "../words.js";

async function sought(address, input, signal) {
  const box = address.fractions("box", 4);
  if (box) {
    const { image } = await storedPage(address.get("from"), signal);
    const part = [box[0], box[1], box[2] - box[0], box[3] - box[1]];
    return cutOut(image, part, Math.round(part[2] * image.naturalWidth), Math.round(part[3] * image.naturalHeight));
  }
  if (!input) throw new Error("Pictures are not kept, so search with yours again.");
  const url = URL.createObjectURL(input.picture);
  return loadImage(url).finally(() => URL.revokeObjectURL(url));
}

export async function containing(address, signal) {
  const input = kept(address.get("run"));
  const picture = await sought(address, input, signal);
  signal.throwIfAborted();
  const parameters = {
    ...address.filters,
    of: address.get("from"),
    box: address.get("box"),
    every_page: address.get("all"),
    progress: true,
  };
  const job = jobFor(address, ["run", "from", "box", "all"], (job) =>
    job.follow(withQuery("api/containing", parameters), input ?? {}),
  );
  const summary = html("p", { role: "status" });
  job.watch(signal, () => {
    const stopped = job.lines.at(-1)?.stopped_early;
    const count = job.lines.filter((line) => line.id).length;
    const rest = stopped && [
      " The less likely pages were left out. ",
      link(address.with({ all: true }), {}, "Look at every page"),
    ];
    refill(
      summary,
      count
        ? `Found on ${counted(count, "page")}${job.running ? " so far" : ""}.`
        : !job.running && !job.error && "No page contains it.",
      rest,
    );
  });
  const entry = (line) =>
    line.id &&
    pageTile(
      { page: line.id, corners: packed(line.corners) },
      line,
      line.rewrapped ? "set anew" : `${percent(line.score)} of it`,
      {},
      outline(line.corners),
    );
  const content = [
    html("div", { class: "sought" }, picture, heading("Pages that contain this", summary)),
    status(job, signal, "Looking"),
    growing(grid(), job, signal, entry),
  ];
  return { title: "Pages that contain it", content, filters: {} };
}
