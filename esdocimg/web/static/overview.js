// What the library holds. It is asked for again as long as the page is open, since others index and remove.

import { call } from "./api.js";
import { toast } from "./dom.js";

const LEAST_PAUSE = 5000;
// A large library is asked less often, so that counting takes no more than this share of the time.
const MOST_EFFORT = 0.05;

class Overview extends EventTarget {
  latest = null;
  #asking = null;
  #timer;

  constructor() {
    super();
    for (const event of ["focus", "online", "visibilitychange"]) addEventListener(event, () => this.poll());
  }

  /** Fires "current" when the server has answered, and before that "change" if the answer is new. */
  refresh() {
    this.#asking ??= this.#ask().finally(() => (this.#asking = null));
    return this.#asking;
  }

  poll() {
    if (!document.hidden) this.refresh().catch((error) => error.passing && toast(error.message));
  }

  async #ask() {
    clearTimeout(this.#timer);
    let pause = LEAST_PAUSE;
    try {
      const [before, start] = [this.latest, performance.now()];
      this.latest = await call("api/library");
      pause = Math.max(pause, (performance.now() - start) / MOST_EFFORT);
      if (JSON.stringify(before) !== JSON.stringify(this.latest)) this.dispatchEvent(new Event("change"));
      this.dispatchEvent(new Event("current"));
    } catch (error) {
      if (error.status === 401) pause = null;
      throw error;
    } finally {
      if (pause) this.#timer = setTimeout(() => this.poll(), Math.min(pause, 12 * LEAST_PAUSE));
    }
  }
}

export const overview = new Overview();
