// Calls to the server, and the tags that narrow them.

export const chosenTags = new Set();

export const pageUrl = (id, part) => `api/pages/${encodeURIComponent(id)}${part ? `/${part}` : ""}`;

export function narrowed(url, parameters = {}) {
  const query = new URLSearchParams([...Object.entries(parameters), ...[...chosenTags].map((tag) => ["tag", tag])]);
  return `${url}?${query}`;
}

export async function call(url, options) {
  const reply = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is esdocimg serve still running?");
  });
  if (reply.ok) return reply.json();
  const { error = `The server answered with status ${reply.status}.` } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: reply.status });
}
