// Asking for the token. The address stays as it is, so that signing in leads to what was asked for.

import { redraw } from "../address.js";
import { call } from "../api.js";
import { button, html, toast } from "../dom.js";
import { forgetAll, forgetRefused, hasUnsavedWork } from "../jobs.js";

async function useToken(token) {
  await call("api/session", { method: "POST", headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } });
  forgetRefused();
}

/** A link brings the token in the fragment, which browsers send to no server. It leaves the address at once. */
export async function useLinkedToken() {
  const [, token] = location.hash.match(/^#token=(.+)/) ?? [];
  if (!token) return;
  history.replaceState(null, "", "#/search");
  await useToken(token);
}

export async function signOut() {
  if (hasUnsavedWork() && !confirm("Signing out ends the jobs of this tab, and discards their results.")) return;
  await forgetAll();
  try {
    await call("api/session", { method: "DELETE" });
  } catch (error) {
    if (error.status !== 401) return toast(error.message);
  }
  history.replaceState(null, "", "#/search");
  sessionStorage.clear();
  location.reload(); // This forgets the pictures and answers that the page holds.
}

export function signIn() {
  const input = html("input", { id: "token", type: "password", autocomplete: "off", required: true, autofocus: true });
  const fault = html("p", { class: "fault", role: "alert" });
  async function submit(event) {
    event.preventDefault();
    try {
      await useToken(input.value.trim());
      redraw();
    } catch (error) {
      fault.textContent = error.status === 401 ? "That token is wrong." : error.message;
      input.select();
    }
  }
  const content = html(
    "form",
    { class: "card notice", submit },
    html("h1", {}, "This library is private"),
    html("label", { for: "token" }, "Enter the token, or open the link that esdocimg serve printed."),
    input,
    fault,
    button({ type: "submit", class: "button primary" }, "Open the library"),
  );
  return { title: "Sign in", content, signedOut: true, stale: "current" };
}
