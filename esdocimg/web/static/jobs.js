// What cannot go into an address: the user's files, and the work under way on them. The address holds their keys.

import { lines } from "./api.js";
import { overview } from "./overview.js";

// Of each view, so many answers are kept. An earlier one is worked out again if Back leads to it.
const MOST_KEPT = 12;
// Work on these is quick, so leaving it needs no warning.
const QUICK = ["search", "containing"];
// These jobs stay until the user discards them.
const LASTING = ["sort"];

const inputs = new Map();
const jobs = new Map();

/** Fires "change" when any job starts or ends. */
export const activity = new EventTarget();

export function keep(input) {
  const key = Math.random().toString(36).slice(2, 8);
  inputs.set(key, input);
  return key;
}

export const kept = (key) => inputs.get(key);

export const jobsOf = (view) => [...jobs.values()].filter((job) => job.view === view);

/** Whether leaving the page would lose long work, or results that were never downloaded. */
export const hasUnsavedWork = () =>
  [...jobs.values()].some((job) => (job.running ? !QUICK.includes(job.view) : job.unsaved));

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
  unsaved = false;
  /** Frees what the job holds on the server. */
  release = () => {};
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

  get signal() {
    return this.#stop.signal;
  }

  get cancelled() {
    return this.signal.aborted;
  }

  cancel() {
    if (this.running) this.#stop.abort();
  }

  add(line) {
    this.lines.push(line);
    this.#changed();
  }

  /** Add each line of an answer that `prepare` gives back. A `form` is posted. The result is the last line. */
  async follow(url, form, prepare = (line) => line) {
    let line;
    for await (line of lines(url, { form, signal: this.signal })) {
      if (line.progress) {
        this.progress = line.progress;
        this.#changed();
      } else {
        const prepared = prepare(line);
        if (prepared) this.add(prepared);
      }
    }
    return line;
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
    return this.release();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** What tells an address's job from others: its view, its filters, and the values of `names`. */
export const jobKey = (address, names) =>
  String(address.to(address.view, Object.fromEntries(names.map((name) => [name, address.get(name)]))));

/** The job for an address. A new one takes the place of a running one of its view, unless those are lasting. */
export function jobFor(address, names, work) {
  const key = jobKey(address, names);
  if (!jobs.has(key)) {
    const earlier = LASTING.includes(address.view) ? [] : jobsOf(address.view);
    for (const [at, job] of earlier.entries()) if (job.running || at <= earlier.length - MOST_KEPT) job.forget();
    jobs.set(key, new Job(address.view, key, work));
    activity.dispatchEvent(new Event("change"));
  }
  return jobs.get(key);
}

export const forgetAll = () => Promise.all([...jobs.values()].map((job) => job.forget()));

/** After signing in, what was refused starts again. */
export function forgetRefused() {
  for (const job of jobs.values()) if (job.error?.status === 401) job.forget();
}
