// The page's state, which lives in the address: #/VIEW?NAME=VALUE&…  Every screen is drawn from it.

/** These narrow every request, and have the API's names. */
const FILTERS = ["tag", "under", "where", "id", "filter"];

// A name that is not UTF-8 has lone surrogates in the API's JSON, and goes into a URL as the bytes that they stand for.
const encode = (text) =>
  String(text).replace(/[^\w.~/:,-]/gu, (letter) =>
    /\p{Surrogate}/u.test(letter) ? `%${letter.charCodeAt(0).toString(16).slice(2)}` : encodeURIComponent(letter),
  );

const decode = (text) =>
  text.replace(/%[cd]\w%[89ab]\w|%e\w(%[89ab]\w){2}|%f\w(%[89ab]\w){3}|%[\da-f]{2}/gi, (bytes) => {
    try {
      return decodeURIComponent(bytes);
    } catch {
      return bytes.replace(/%(..)/g, (_, hex) => String.fromCharCode(0xdc00 + parseInt(hex, 16)));
    }
  });

/** A path with parameters. A list repeats its name, and null, false and "" leave it out. */
export function withQuery(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value || value === 0)
      .map((value) => `${encode(name)}=${encode(value)}`),
  );
  return pairs.length ? `${path}?${pairs.join("&")}` : path;
}

export const packed = (fractions) =>
  fractions
    .flat()
    .map((each) => Number(each.toFixed(4)))
    .join();

export class Address {
  #values;

  constructor(view, values = {}) {
    this.view = view;
    this.#values = values;
  }

  static parse(hash) {
    const [, view, query = ""] = hash.match(/^#?\/?([^?]*)(?:\?(.*))?/s);
    const values = Object.create(null);
    for (const [, name, value] of query.matchAll(/([^&=]+)=([^&]*)/g))
      (values[decode(name)] ??= []).push(decode(value));
    return new Address(view || "search", values);
  }

  all(name) {
    return [this.#values[name] ?? []].flat();
  }

  get(name) {
    return this.all(name)[0];
  }

  number(name) {
    return /^\d+$/.test(this.get(name)) ? Number(this.get(name)) : undefined;
  }

  get filters() {
    return Object.fromEntries(FILTERS.map((name) => [name, this.all(name)]));
  }

  get filtered() {
    return FILTERS.some((name) => this.get(name));
  }

  /** The screen from which the page that is being viewed was opened. */
  get closed() {
    return this.with({ page: null, beside: null, corners: null });
  }

  /** A list of `count` fractions, as `packed` wrote it. */
  fractions(name, count) {
    const numbers = this.get(name)?.split(",").map(Number);
    return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
  }

  with(changes) {
    return new Address(this.view, { ...this.#values, ...changes });
  }

  /** A view with these filters and nothing else. */
  to(view, values = {}) {
    return new Address(view, { ...this.filters, ...values });
  }

  toString() {
    return withQuery(`#/${this.view}`, Object.fromEntries(Object.entries(this.#values).sort()));
  }
}

/** Fires "move" when the screen is to be drawn again, and "note" when only the address has followed it. */
export const travel = new EventTarget();

export const here = () => Address.parse(location.hash);

export const redraw = () => travel.dispatchEvent(new Event("move"));

export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", String(address));
  redraw();
}

/** Record a change that the screen has already made. */
export function note(changes) {
  history.replaceState(null, "", String(here().with(changes)));
  travel.dispatchEvent(new Event("note"));
}
