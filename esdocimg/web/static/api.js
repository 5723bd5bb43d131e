// Calls to the server.

import { withQuery } from "./address.js";

/** Fires "reached", "lost" and "refused", so that one place deals with the network and the token for every screen. */
export const server = new EventTarget();

export const UNREACHABLE = "The server does not answer. Check the network, and that esdocimg serve is still running.";

export const pageUrl = (id, part, parameters = {}) =>
  withQuery(`api/pages/${encodeURIComponent(id)}${part ? `/${part}` : ""}`, parameters);

/** A page's id is its file's, followed by its number in six digits. */
export const siblingId = (id, number) => id.slice(0, -6) + String(number).padStart(6, "0");

function lost(error) {
  if (error.name === "AbortError") throw error;
  server.dispatchEvent(new Event("lost"));
  throw Object.assign(new Error(UNREACHABLE), { passing: true });
}

export async function request(url, { form, ...options } = {}) {
  if (form) {
    options = { method: "POST", body: new FormData(), ...options };
    for (const [name, values] of Object.entries(form)) {
      for (const value of [values].flat().filter(Boolean)) options.body.append(name, value);
    }
  }
  const reply = await fetch(url, options).catch(lost);
  server.dispatchEvent(new Event(reply.status === 401 ? "refused" : "reached"));
  if (reply.ok) return reply;
  const { error = `The server answered with status ${reply.status}.`, locked } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: reply.status, locked, passing: reply.status > 500 });
}

export const call = async (url, options) => (await request(url, options)).json().catch(lost);

/** The JSON lines of an answer, as they come. */
export async function* lines(url, options) {
  const reader = (await request(url, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk; !(chunk = await reader.read().catch(lost)).done;) {
    const [first, ...others] = chunk.value.split("\n");
    const texts = [pending + first, ...others];
    pending = texts.pop();
    for (const text of texts) {
      const line = JSON.parse(text);
      if (line.error && !line.hits) throw Object.assign(new Error(line.error), { locked: line.locked });
      yield line;
    }
  }
}

export async function loadImage(url) {
  const image = Object.assign(new Image(), { src: url, alt: "", draggable: false });
  await image.decode().catch(() => Promise.reject(new Error("The page's picture could not be loaded.")));
  return image;
}
