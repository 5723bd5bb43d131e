// The filter bar. It stays in place while screens change below it, so that typing is never interrupted.

import { go, here } from "../address.js";
import { button, byId, html, icon, refill } from "../dom.js";
import { overview } from "../overview.js";
import { counted, given, nameOf, naturally, number } from "../words.js";

const AT_HAND = 6;
const MOST_LISTED = 300;
const TYPING_PAUSE = 250;
const EXAMPLES = { text: "text", number: "a number", boolean: "true or false", date: "2024-05-31, 2024-05 or 2024" };

const [panel, condition, nameInput] = ["every-filter", "condition", "name"].map(byId);
let current = null;
let typing = null;

/** Another selection has other results, so what pointed into the old ones goes. */
const narrow = (changes, options) => go(here().with({ ...changes, shown: null, item: null, hit: null }), options);

function toggle(name, value) {
  const values = here().all(name);
  narrow({ [name]: values.includes(value) ? values.filter((each) => each !== value) : [...values, value] });
}

function tagChip(tag) {
  const { tags } = overview.latest;
  const attributes = {
    class: "chip",
    "data-key": `tag ${tag}`,
    "aria-pressed": current.address.all("tag").includes(tag),
    click: () => toggle("tag", tag),
  };
  return button(attributes, given(tag), html("span", {}, number(Object.hasOwn(tags, tag) ? tags[tag] : 0)));
}

const removable = (name, label) =>
  current.address
    .all(name)
    .map((value) =>
      button(
        { class: "chip chosen", title: "Remove this filter", click: () => toggle(name, value) },
        given(label(value)),
        icon("cross"),
      ),
    );

function update() {
  const { address, options } = current;
  const { tags, fields } = overview.latest;
  const [every, fieldNames] = [tags, fields].map((names) => Object.keys(names).sort(naturally));
  const commonest = every.toSorted((a, b) => tags[b] - tags[a]).slice(0, AT_HAND);
  const more = [every.length > AT_HAND && `All ${counted(every.length, "tag")}`, fieldNames.length && "Fields"]
    .filter(Boolean)
    .join(" · ");
  const open = () => {
    panel.hidden = !panel.hidden;
    update();
  };
  panel.hidden ||= !more;
  const listing = !panel.hidden && every.length > AT_HAND;
  refill(
    byId("chips"),
    !options.browsing && (every.length || more || address.filtered) && html("span", { class: "small" }, "Look only in"),
    !options.browsing && removable("under", (path) => `${nameOf(path)}/`),
    !listing && [...new Set([...commonest, ...address.all("tag")])].map(tagChip),
    removable("where", String),
    removable("id", (id) => `id ${id}`),
    removable("filter", String),
    more && button({ class: "quiet", "data-key": "more", "aria-expanded": !panel.hidden, click: open }, more),
  );
  const sought = byId("tag-name").value.toLowerCase();
  const matching = listing ? every.filter((tag) => tag.toLowerCase().includes(sought)) : [];
  const beyond = matching.length - MOST_LISTED;
  refill(
    byId("every-tag"),
    matching.slice(0, MOST_LISTED).map(tagChip),
    beyond > 0 && html("span", { class: "small" }, `Type to find the other ${number(beyond)}.`),
  );
  byId("tag-list").hidden = !listing;
  condition.hidden = !fieldNames.length;
  const chosen = condition.field.value;
  refill(
    condition.field,
    fieldNames.map((name) => html("option", { value: name, selected: name === chosen }, name)),
  );
  condition.elements.value.placeholder = EXAMPLES[fields[condition.field.value]] ?? "";
}

/**
 * Without `options` the bar is hidden. With `browsing`, it filters by name too, and leaves the folder to the screen.
 * `lead` is the screen's own controls, which share the bar's row.
 */
export function showFilters(address, options) {
  byId("filters").hidden = !(options && overview.latest);
  if (byId("filters").hidden) return;
  if (options !== current?.options) refill(byId("lead"), options.lead);
  current = { address, options };
  nameInput.hidden = !options.browsing;
  if (!typing) nameInput.value = address.get("name") ?? "";
  update();
}

nameInput.addEventListener("input", () => {
  clearTimeout(typing);
  const { view } = here();
  typing = setTimeout(() => {
    typing = null;
    if (here().view === view && !here().get("page"))
      narrow({ name: nameInput.value }, { replace: Boolean(here().get("name")) });
  }, TYPING_PAUSE);
});
byId("tag-name").addEventListener("input", update);
condition.field.addEventListener("change", update);
condition.addEventListener("submit", (event) => {
  event.preventDefault();
  const { field, operator, value } = condition.elements;
  narrow({ where: [...new Set([...here().all("where"), `${field.value}${operator.value}${value.value.trim()}`])] });
  value.value = "";
});
