// What cannot go into an address: the user's files, and the work under way on them. The address holds their keys.

import { lines } from "./api.js";
import { overview } from "./overview.js";

const MOST_KEPT = 12;

const inputs = new Map();
const jobs = new Map();

/** Fires "change" when any job starts or ends. */
export const activity = new EventTarget();

export function keep(input) {
  const key = Math.random().toString(36).slice(2, 8);
  inputs.set(key, input);
  if (inputs.size > MOST_KEPT) inputs.delete(inputs.keys().next().value);
  return key;
}

export const kept = (key) => inputs.get(key);

export const runningViews = () => [...jobs.values()].filter((job) => job.running).map((job) => job.view);

export function checkSize(...files) {
  const limit = overview.latest.upload_limit;
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
    throw Object.assign(
      new Error(`${files.length > 1 ? "together they are" : "it is"} larger than the limit of ${limit / 1e6} MB`),
      { status: 413 },
    );
  }
}

/** It fires "change" with each line, each step and its end. It goes on while other screens are shown. */
class Job extends EventTarget {
  lines = [];
  progress = {};
  running = true;
  error = null;
  #stop = new AbortController();
  #urls = [];

  constructor(view, key, work) {
    super();
    Object.assign(this, { view, key });
    work(this)
      .catch((error) => (this.error = error))
      .finally(() => {
        this.running = false;
        this.#changed();
        activity.dispatchEvent(new Event("change"));
      });
  }

  get cancelled() {
    return this.#stop.signal.aborted;
  }

  cancel() {
    if (this.running) this.#stop.abort();
  }

  add(line) {
    this.lines.push(line);
    this.#changed();
  }

  /** Post a form, and add each line of the answer as `prepare` gives it. */
  async follow(url, form, prepare = (line) => line) {
    for await (const line of lines(url, { form, signal: this.#stop.signal })) {
      if (line.progress) {
        this.progress = line.progress;
        this.#changed();
      } else this.add(prepare(line));
    }
  }

  /** A file that came in Base64, with a URL that lasts as long as the job. */
  file(encoded, type) {
    const [text, bytes] = [atob(encoded), new Uint8Array((encoded.length * 3) / 4)];
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return this.hold(new Blob([bytes.subarray(0, text.length)], { type }));
  }

  hold(blob) {
    this.#urls.push(URL.createObjectURL(blob));
    return { blob, url: this.#urls.at(-1) };
  }

  /** Call `show` now, and at each change until the screen is left. */
  watch(signal, show) {
    this.addEventListener("change", show, { signal });
    show();
  }

  forget() {
    this.cancel();
    this.#urls.forEach(URL.revokeObjectURL);
    jobs.delete(this.key);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** The job for an address, which `names` and the filters tell from others. A new one ends its view's earlier one. */
export function jobFor(address, names, work) {
  const key = String(address.to(address.view, Object.fromEntries(names.map((name) => [name, address.get(name)]))));
  if (!jobs.has(key)) {
    for (const job of jobs.values()) if (job.running && job.view === address.view) job.forget();
    if (jobs.size >= MOST_KEPT) [...jobs.values()].find((job) => !job.running).forget();
    jobs.set(key, new Job(address.view, key, work));
    activity.dispatchEvent(new Event("change"));
  }
  return jobs.get(key);
}

/** After signing in, what was refused starts again. */
export function forgetRefused() {
  for (const job of jobs.values()) if (job.error?.status === 401) job.forget();
}
