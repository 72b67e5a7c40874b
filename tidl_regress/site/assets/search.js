// The search field of every page. Results show as the reader types, and Enter opens the first.

import { data, element, link } from "./dom.js";
import { badgeSlot, showBadges } from "./target.js";

const form = document.querySelector("form.search");
const field = form.elements.q;
const results = document.getElementById("search-results");
let rankings;

async function load() {
  const [{ Ranking }, { cases, pages, rules }] = await Promise.all([import("./ranking.js"), data("search")]);
  return { cases: new Ranking(cases, rules), pages: new Ranking(pages, rules) };
}

function group(title, pages) {
  const item = ({ address, title, id, kind, symptom }) =>
    element("li", {}, link(address, title), id && element("small", {}, `${kind} · ${symptom} `, badgeSlot(id)));
  return pages.length ? [element("h3", {}, title), element("ol", {}, ...pages.map(item))] : [];
}

function found(query, { cases, pages }) {
  const [owners, named] = [cases.named(query), pages.named(query)];
  if (owners.length) return group("Cases", owners);
  if (/^tidl[ #_-]*\d{3,5}$/i.test(query)) return [element("p", {}, `No case has the tracker id ${query}.`)];
  const others = pages.rank(query).filter((page) => !named.includes(page));
  const groups = [group("Pages", named), group("Cases", cases.rank(query)), group("Other pages", others.slice(0, 5))].flat();
  return groups.length ? groups : [element("p", {}, "Nothing has these words. Try the operator's name.")];
}

async function show() {
  const loaded = await (rankings ??= load()).catch(() => (rankings = undefined));
  const query = field.value.trim();
  const failed = [element("p", {}, "The search index could not be loaded.")];
  results.replaceChildren(...(!query ? [] : loaded ? found(query, loaded) : failed));
  results.dataset.query = query;
  showBadges();
}

function search(words) {
  field.value = words;
  field.focus();
  show();
}

field.addEventListener("input", show);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await show();
  results.querySelector("a")?.click();
});
form.addEventListener("keydown", (event) => {
  const stops = [field, ...results.querySelectorAll("a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") search("");
  if (!step) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + step]?.focus();
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest("form.search, button[data-query]")) results.replaceChildren();
});
field.addEventListener("focus", show); // which also loads the index, before the first letter
for (const button of document.querySelectorAll("button[data-query]")) {
  button.addEventListener("click", () => search(button.dataset.query));
}
const asked = new URLSearchParams(location.search).get("q");
if (asked || field.value) search(asked || field.value); // the reader may have typed before this script came
