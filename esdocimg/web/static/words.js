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

/** For each outcome: its colour and sign, a heading, a word for lists, and what it means. */
export const SEARCHED = {
  match: {
    tone: "good",
    sign: "tick",
    title: "Found it",
    word: "Found",
    meaning: "Your picture shows this page, and no print was seen to differ.",
  },
  similar: {
    tone: "bad",
    sign: "waves",
    title: "The print differs",
    word: "Differs",
    meaning: "It is the same form or passage as this page, but with other print.",
  },
  rewrapped: {
    tone: "doubt",
    sign: "waves",
    title: "The same passage, set anew",
    meaning: "Its lines break elsewhere on this page, so the print was not compared.",
  },
  ambiguous: {
    tone: "doubt",
    sign: "waves",
    title: "On more than one page",
    word: "On several pages",
    meaning: "Several different pages share what your picture shows. A picture of more of the page tells them apart.",
  },
  unconfirmed: {
    tone: "plain",
    sign: "dash",
    title: "Not confirmed",
    word: "Not found",
    meaning: "This page was a candidate, but nothing proves that your picture shows it.",
  },
  blank: { tone: "plain", sign: "dash", title: "Nothing to go on", word: "Nothing to go on" },
  unreadable: { tone: "bad", sign: "alert", title: "This file cannot be read", word: "Unreadable" },
  locked: { tone: "doubt", sign: "alert", title: "This PDF is locked", word: "Locked" },
};

const COMPARED = {
  same: {
    tone: "good",
    sign: "tick",
    title: "The same",
    word: "Same",
    meaning: "No print differs, and nothing was added.",
  },
  marked: {
    tone: "ink",
    sign: "tick",
    title: "The same print, with added ink",
    word: "Ink added",
    meaning: "Something was written or stamped on the copy. No print differs.",
  },
  changed: {
    tone: "bad",
    sign: "waves",
    title: "The print differs",
    word: "Differs",
    meaning: "The copy has other print than the original.",
  },
  unsure: {
    tone: "doubt",
    sign: "dash",
    title: "Cannot tell",
    word: "Cannot tell",
    meaning: "No print was seen to differ, but not all of it could be checked.",
  },
  different: {
    tone: "bad",
    sign: "cross",
    title: "Not the same page",
    word: "Another page",
    meaning: "The copy has another page in this place.",
  },
  missing: {
    tone: "bad",
    sign: "minus",
    title: "Not in the copy",
    word: "Missing",
    meaning: "The copy lacks this page.",
  },
  extra: {
    tone: "bad",
    sign: "plus",
    title: "Not in the original",
    word: "Extra",
    meaning: "Only the copy has this page.",
  },
};

/** The outcome for a page of a comparison or of a stack. */
export function compared({ verdict, blank, reason, moved, repeated }) {
  if (blank)
    return { tone: "plain", sign: "dash", title: "Blank", word: "Blank", meaning: "Blank pages do not count." };
  const { tone, word, meaning, ...rest } = COMPARED[verdict];
  const remarks = [
    reason && sentence(reason),
    moved && "The page is out of order.",
    repeated && "The page is there twice.",
  ];
  return {
    ...rest,
    tone: moved && tone !== "bad" ? "doubt" : tone,
    word: word + (moved ? ", moved" : repeated ? ", twice" : ""),
    meaning: [meaning, ...remarks].filter(Boolean).join(" "),
  };
}

/** What needs a look comes first. */
export const SORTED = {
  changed: { tone: "bad", word: "Changed" },
  incomplete: { tone: "bad", word: "Incomplete" },
  unsure: { tone: "doubt", word: "Not sure" },
  unknown: { tone: "doubt", word: "Unknown" },
  complete: { tone: "good", word: "Complete" },
  blank: { tone: "plain", word: "Blank" },
};

export const KINDS = { changed: "Changed print", added: "Added ink", unclear: "Not checked" };
