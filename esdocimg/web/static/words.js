// How the page puts things.

import { html } from "./dom.js";

export const number = (value) => value.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** As in "pages 1–3, 7". */
export function pageList(numbers) {
  const sorted = [...new Set(numbers)].sort((a, b) => a - b);
  const starts = sorted.filter((each, at) => sorted[at - 1] !== each - 1);
  const ends = sorted.filter((each, at) => sorted[at + 1] !== each + 1);
  return `page${sorted.length > 1 ? "s" : ""} ${starts.map((start, at) => (start === ends[at] ? start : `${start}–${ends[at]}`)).join(", ")}`;
}

export const naturally = new Intl.Collator("en", { numeric: true }).compare;

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;

/** Rounded down, so that 100% means all. */
export const percent = (share) => `${Math.floor(100 * share + 1e-6)}%`;

/** Users' text. Control characters are spelt out, and its direction does not spill over. */
export const given = (text, attributes = {}) =>
  html(
    "bdi",
    attributes,
    String(text).replace(
      /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
  );

/** The server's words, with what stands between backticks set as a command. */
export function withCommand(text) {
  const [, before, command, after] = text.match(/^(.*?)`(.*)`(.*)$/s) ?? [];
  return command ? [before, html("code", {}, given(command)), after] : text;
}

export function splitPath(path) {
  const cut = Math.max(path.lastIndexOf("/"), path.startsWith("/") ? -1 : path.lastIndexOf("\\"));
  const absolute = /^(\/|[a-z]:[/\\]|\\\\)/i.test(path);
  return absolute ? { folder: path.slice(0, Math.max(cut, 1)), name: path.slice(cut + 1) } : { name: path };
}

export const nameOf = (path) => splitPath(path).name || path;
