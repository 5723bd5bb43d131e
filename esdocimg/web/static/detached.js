// Jobs that run on the server by themselves. The tab's session holds their keys, so a reload finds them again.

import { Address, withQuery } from "./address.js";
import { call } from "./api.js";
import { jobFor } from "./jobs.js";

const [POLL_PAUSE, RETRY_PAUSE] = [1000, 3000];
// The server forgets a job that nobody asks after.
const REMINDER_PAUSE = 60_000;

// One host may serve several libraries, each under its own path.
const ITEM = `jobs of ${location.pathname}`;

const tickets = () => JSON.parse(sessionStorage.getItem(ITEM) ?? "{}");

const note = (job, ticket) => sessionStorage.setItem(ITEM, JSON.stringify({ ...tickets(), [job.key]: ticket }));

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Post a form, and have `collect` follow the job that it starts. The job's `label` is kept with its key. */
export async function detach(job, url, form, collect) {
  const { key } = await call(url, { form, signal: job.signal });
  note(job, { key, label: job.label });
  await collect(job, key);
}

/** Take up the jobs of a view that this tab started before it was reloaded. */
export function resume(view, collect) {
  for (const [text, { key, label }] of Object.entries(tickets())) {
    const address = Address.parse(text);
    if (address.view === view) jobFor(address, ["run"], (job) => collect(Object.assign(job, { label }), key));
  }
}

/** Add a detached job's lines until it ends. A lost connection or a lapsed sign-in only delays that. */
export async function follow(job, key, prepare) {
  const url = () => withQuery("api/job", { key, after: job.lines.length });
  const reminder = setInterval(() => job.running || fetch(url()).catch(() => {}), REMINDER_PAUSE);
  job.release = () => {
    job.release = () => {};
    clearInterval(reminder);
    note(job, undefined);
    return fetch(withQuery("api/job", { key }), { method: "DELETE", keepalive: true }).catch(() => {});
  };
  job.signal.addEventListener("abort", () => job.release());
  for (;;) {
    try {
      if ((await job.follow(url(), null, prepare))?.running === false) return;
      await pause(POLL_PAUSE);
    } catch (error) {
      if (!error.passing && error.status !== 401) throw error;
      await pause(RETRY_PAUSE);
    }
  }
}
