// A table of cases: grouped by what each means for the reader's target, and filtered by its labels.

import { data, element } from "./dom.js";
import { ANY, answersOn, badge, inWords, keepInAddress, myTarget, onTarget } from "./target.js";

const table = document.querySelector("table.cases");
const form = document.querySelector("form.filters");
const summary = document.getElementById("filter-summary");
const rows = [...(table?.tBodies[0].rows ?? [])];
let remarks = [];
let mustScroll = Boolean(location.hash);

/** A SoC's page answers for that SoC, on the reader's release if that serves it. */
async function scopeOf(target) {
  const soc = summary.dataset.soc ?? target?.soc ?? ANY;
  const answers = await answersOn(soc);
  return { soc, answers, release: answers.releases.includes(target?.release) ? target.release : ANY };
}

async function show(target) {
  const [scope, { groups }] = await Promise.all([scopeOf(target), data("names")]);
  if (target !== (await myTarget())) return;
  const labels = form ? [...new FormData(form)] : [];
  const fitting = rows.filter((row) => labels.every(([name, value]) => !value || row.dataset[name].split("|").includes(value)));
  const members = Object.fromEntries(Object.keys(groups).map((group) => [group, []]));
  for (const row of fitting) {
    const answer = scope.answers.of(row.dataset.case, scope.release);
    row.querySelector(".evidence").replaceChildren(badge(answer), element("small", {}, answer.note));
    members[answer.group].push(row);
  }
  const filled = Object.entries(groups).filter(([group]) => members[group].length);
  const counted = ([group, heading]) => `${heading}: ${members[group].length}`;
  const body = (each) =>
    element("tbody", { id: each[0] }, element("tr", { className: "group" }, element("th", { colSpan: 3 }, counted(each))), ...members[each[0]]);
  table.replaceChildren(table.tHead, ...filled.map(body));
  summary.replaceChildren(
    element("span", {}, [`${fitting.length} of ${rows.length} cases, for ${inWords(scope)}.`, ...remarks].join(" ")),
    element("span", { className: "chips" }, ...filled.map((each) => element("a", { href: `#${each[0]}` }, counted(each)))),
  );
  if (mustScroll) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  mustScroll = false;
}

async function changed() {
  remarks = [];
  keepInAddress(Object.fromEntries(new FormData(form)));
  show(await myTarget());
}

for (const select of form?.querySelectorAll("select") ?? []) {
  const typed = new URLSearchParams(location.search).get(select.name) ?? "";
  select.value = [...select.options].find(({ value }) => value.toLowerCase() === typed.toLowerCase())?.value ?? "";
  if (typed && !select.value) remarks.push(`The unknown ${select.name} “${typed}” is ignored.`);
}
form?.addEventListener("change", changed);
form?.addEventListener("reset", () => setTimeout(changed)); // the event comes before the reset
if (table) onTarget(show);
