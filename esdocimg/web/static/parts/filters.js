// The filter bar. It stays in place while screens change below it, so that typing is never interrupted.

import { go, here } from "../address.js";
import { button, byId, html, icon, refill } from "../dom.js";
import { overview } from "../overview.js";
import { counted, given, nameOf, naturally, number } from "../words.js";

const AT_HAND = matchMedia("(max-width: 56rem)").matches ? 2 : 6;
const MOST_LISTED = 300;
const TYPING_PAUSE = 250;
const EXAMPLES = { text: "text", number: "a number", boolean: "true or false", date: "2024-05-31, 2024-05 or 2024" };

const [tagList, condition, nameInput] = ["tag-list", "condition", "name"].map(byId);
let current = null;
let typing = null;
// The panel that is open. There is room for only one above a phone's results.
let panel = null;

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

function opener(target, label) {
  const click = () => {
    panel = panel === target ? null : target;
    update();
  };
  return button({ class: "quiet", "data-key": target.id, "aria-expanded": panel === target, click }, label);
}

/** In words, what a screen leaves out. The library needs none, since it shows the files that pass. */
function showNarrowing({ address, options }) {
  const leads = { tag: "tagged", under: "in", where: "with", id: "of the document", filter: "that pass" };
  const parts = Object.entries(address.filters)
    .filter(([, values]) => values.length)
    .map(([name, values]) => [` ${leads[name]} `, given(values.join(", "), { class: "value" })]);
  const clear = () => narrow(Object.fromEntries(Object.keys(leads).map((name) => [name, null])));
  byId("narrowed").hidden = options.browsing || !address.filtered;
  refill(
    byId("narrowed"),
    html("span", {}, "Looking only at pages", parts, "."),
    !options.fixed && button({ class: "quiet", click: clear }, "Look everywhere"),
  );
}

function update() {
  const { address, options } = current;
  const { tags, fields } = overview.latest;
  const [every, fieldNames] = [tags, fields].map((names) => Object.keys(names).sort(naturally));
  const commonest = every.toSorted((a, b) => tags[b] - tags[a]).slice(0, AT_HAND);
  const listing = panel === tagList && every.length > AT_HAND;
  refill(
    byId("chips"),
    !options.browsing &&
      (every.length || fieldNames.length || address.filtered) &&
      html("span", { class: "small" }, "Look only in"),
    !options.browsing && removable("under", (path) => `${nameOf(path)}/`),
    !listing && [...new Set([...commonest, ...address.all("tag")])].map(tagChip),
    removable("where", String),
    removable("id", (id) => `id ${id}`),
    removable("filter", String),
    every.length > AT_HAND && opener(tagList, `All ${counted(every.length, "tag")}`),
    fieldNames.length && opener(condition, "Fields"),
  );
  byId("filter-row").hidden = Boolean(options.fixed);
  showNarrowing(current);
  const sought = byId("tag-name").value.toLowerCase();
  const matching = listing ? every.filter((tag) => tag.toLowerCase().includes(sought)) : [];
  const beyond = matching.length - MOST_LISTED;
  const { scrollTop } = byId("every-tag");
  refill(
    byId("every-tag"),
    matching.slice(0, MOST_LISTED).map(tagChip),
    beyond > 0 && html("span", { class: "small" }, `Type to find the other ${number(beyond)}.`),
  );
  tagList.hidden = !listing;
  byId("every-tag").scrollTop = scrollTop;
  condition.hidden = panel !== condition || !fieldNames.length;
  const chosen = condition.field.value;
  refill(
    condition.field,
    fieldNames.map((name) => html("option", { value: name, selected: name === chosen }, name)),
  );
  condition.elements.value.placeholder = EXAMPLES[fields[condition.field.value]] ?? "";
}

/**
 * Without `options` the bar is hidden. With `browsing`, it filters by name too, and leaves the folder to the screen.
 * With `fixed`, it only says which filters the screen's job was started with.
 * `lead` is the screen's own controls, which share the bar's row.
 */
export function showFilters(address, options) {
  byId("filters").hidden = !(options && overview.latest);
  if (byId("filters").hidden) return;
  if (options !== current?.options) refill(byId("lead"), options.lead);
  if (options.fixed || address.view !== current?.address.view) panel = null;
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
