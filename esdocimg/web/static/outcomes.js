// What each result is called, and its colour. Green is a promise that every glyph was seen to be the same.

import { sentence } from "./words.js";

/** For each outcome of a search: its colour and sign, a heading, a word for lists, and what it means. */
export const SEARCHED = {
  // A picture that has several outcomes is listed under the first of them in this order.
  changed: {
    tone: "bad",
    sign: "waves",
    title: "Found, but the print differs",
    word: "Changed",
    meaning: "Your picture shows this page with other print.",
  },
  another: {
    tone: "bad",
    sign: "waves",
    title: "Another document on the same form",
    word: "Same form only",
    meaning: "So much print differs from this page that your picture most likely shows another document.",
  },
  unsure: {
    tone: "doubt",
    sign: "alert",
    title: "Found, but not fully checked",
    word: "Not fully checked",
    meaning: "Your picture shows this page, but a change could have gone unseen.",
  },
  ambiguous: {
    tone: "plain",
    sign: "waves",
    title: "On more than one page",
    word: "On several pages",
    meaning: "Several different pages share what your picture shows. A picture of more of the page tells them apart.",
  },
  rewrapped: {
    tone: "plain",
    sign: "waves",
    title: "The same passage, set anew",
    word: "Set anew",
    meaning: "Its lines break elsewhere on this page, so the print was not compared.",
  },
  uncompared: {
    tone: "plain",
    sign: "tick",
    title: "Found it",
    word: "Found",
    meaning: "Your picture shows this page. The print was not compared.",
  },
  marked: {
    tone: "good",
    sign: "tick",
    title: "Found it, with added ink",
    word: "Ink added",
    meaning: "The print in your picture is the same as on this page. Something was written or stamped on it.",
  },
  same: {
    tone: "good",
    sign: "tick",
    title: "Found it",
    word: "Unchanged",
    meaning: "The print in your picture is the same as on this page.",
  },
  unconfirmed: {
    tone: "plain",
    sign: "dash",
    title: "Not confirmed",
    word: "Not found",
    meaning: "This page was a candidate, but nothing proves that your picture shows it.",
  },
  blank: { tone: "plain", sign: "dash", title: "Nothing to go on", word: "Blank" },
  unreadable: { tone: "bad", sign: "alert", title: "This file cannot be read", word: "Unreadable" },
  locked: { tone: "plain", sign: "alert", title: "This PDF is locked", word: "Locked" },
};

/** A hit's key in SEARCHED. `ambiguous` is its answer's. */
export function kindOf({ verdict, comparison, reason, differences }, ambiguous) {
  if (verdict === "similar") return !differences.length ? "rewrapped" : reason ? "another" : "changed";
  if (ambiguous && comparison !== "unsure") return "ambiguous";
  return verdict === "match" ? (comparison ?? "uncompared") : "unconfirmed";
}

/** The outcome for a hit. */
export function searched(hit, ambiguous) {
  const kind = kindOf(hit, ambiguous);
  if (kind !== "unsure") return SEARCHED[kind];
  const told = [SEARCHED.unsure.meaning, hit.reason && sentence(hit.reason), ambiguous && SEARCHED.ambiguous.meaning];
  return { ...SEARCHED.unsure, meaning: told.filter(Boolean).join(" "), advice: hit.advice };
}

const COMPARED = {
  same: {
    tone: "good",
    sign: "tick",
    title: "The same",
    word: "Same",
    meaning: "No print differs, and nothing was added.",
  },
  marked: {
    tone: "good",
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
    sign: "alert",
    title: "Cannot tell",
    word: "Cannot tell",
    meaning: "Not all of the print could be checked, so a change could have gone unseen.",
  },
  reflowed: {
    tone: "doubt",
    sign: "waves",
    title: "The same words, in other places",
    word: "Reflowed",
    meaning: "No word has gone or come, but the lines break elsewhere.",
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
export function compared({ verdict, blank, reason, advice, moved, repeated }) {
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
    advice,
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

/** The kinds of difference, the gravest first. */
export const KINDS = { changed: "Changed print", unclear: "Not checked", added: "Added ink" };
