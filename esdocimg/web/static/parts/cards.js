// Headings, verdicts and messages.

import { button, html, icon } from "../dom.js";
import { withCommand } from "../words.js";

export const heading = (title, ...below) =>
  html("div", { class: "heading" }, html("h1", { tabindex: -1 }, title), below);

export const intro = (title, text) =>
  html("div", { class: "intro" }, html("h1", { tabindex: -1 }, title), html("p", {}, text));

export const verdict = ({ tone, sign, title, meaning, advice }, ...more) =>
  html(
    "div",
    { class: `verdict ${tone}`, role: "status" },
    html("h1", { tabindex: -1 }, icon(sign), title),
    html("p", {}, withCommand(meaning ?? "")),
    advice && html("p", { class: "advice" }, withCommand(advice)),
    more,
  );

/** An outcome that has no stored page to show. `picture` is a URL. */
export const message = (outcome, { picture }, ...actions) =>
  html(
    "div",
    { class: "message card" },
    html("div", { class: "about" }, verdict(outcome), actions),
    picture &&
      html(
        "div",
        { class: "well" },
        html("div", { class: "query" }, html("img", { src: picture, alt: "Your picture" })),
      ),
  );

export function passwordForm(use) {
  const input = html("input", {
    type: "password",
    autocomplete: "off",
    required: true,
    autofocus: true,
    "aria-label": "The PDF's password",
    placeholder: "Password",
  });
  const submit = (event) => {
    event.preventDefault();
    use(input.value);
  };
  return html(
    "form",
    { class: "actions", submit },
    input,
    button({ type: "submit", class: "button primary" }, "Unlock"),
  );
}
