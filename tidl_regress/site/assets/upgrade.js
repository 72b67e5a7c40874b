// The page that compares two releases. catalog/upgrade.py has sorted every pair of statuses in advance.

import { data, element, link } from "./dom.js";
import { ANY, answersOn, badge, findRelease, keepInAddress, myTarget, onTarget } from "./target.js";

const form = document.querySelector("form.upgrade");
const results = document.getElementById("upgrade-results");

function row({ id, title, kind, symptom, before, after }) {
  const labels = element("small", {}, element("span", { className: `kind ${kind}` }, kind), ` · ${symptom.replace("-", " ")}`);
  const cells = [before, after].map((answer) => element("td", {}, badge(answer)));
  return element("tr", { id }, element("td", { className: "case" }, link(`cases/${id}/`, title), labels), ...cells);
}

function section({ name, heading, meaning, isChange }, cases, operators, ends) {
  const head = element("thead", {}, element("tr", {}, ...["Case", ...ends].map((text) => element("th", {}, text))));
  const links = operators.flatMap((operator) => [" ", link(`operators/${operator}/`, operator)]);
  return element(
    "details",
    { id: name, className: "shift", open: isChange && name !== "unknown" && cases.length + operators.length > 0 },
    element("summary", {}, `${heading}: ${cases.length}`),
    element("p", { className: "aside" }, meaning),
    cases.length && element("table", { className: "listing changes" }, head, element("tbody", {}, ...cases.map(row))),
    operators.length && element("p", { className: "chips" }, "Whole operators (predicted):", ...links),
  );
}

async function comparison(target) {
  const [names, known] = await Promise.all([data("names"), data("upgrade")]);
  const { soc = ANY, release = ANY } = target ?? {};
  const defaults = { from: release === ANY ? "" : release, to: names.newest[soc] ?? "" };
  const typed = Object.entries(defaults).map(([name, otherwise]) => {
    form.elements[name].placeholder = otherwise || "9.2";
    return form.elements[name].value.trim() || otherwise;
  });
  if (soc === ANY) throw new RangeError("Name your chip at the top of the page.");
  if (!typed[0]) throw new RangeError("Name the SDK or tools release that you have now.");
  const [from, to] = typed.map((name) => findRelease(name, soc, names));
  const answers = await answersOn(soc);
  const look = ({ state, grade }) => `${state} ${grade}`;
  const cases = known.cases.map((each) => ({ ...each, before: answers.of(each.id, from), after: answers.of(each.id, to) }));
  const among = (name) => cases.filter(({ before, after }) => known.table[look(before)][look(after)] === name);
  const only = (one, other) => known.operators[one].filter((name) => !known.operators[other].includes(name));
  const operators = { "newly-offloaded": only(to, from), "newly-limited": only(from, to) };
  const runtimes = [known.runtimes[from], known.runtimes[to]];
  document.querySelector(".own-model code").textContent = `uv run tidl-regress scan model.onnx --sdk ${from},${to} --soc ${soc}`;
  return [
    element(
      "div",
      { className: "answer" },
      element("p", {}, element("strong", {}, "From ", link(`releases/${from}/`, from), " to ", link(`releases/${to}/`, to), `, on ${soc.toUpperCase()}`)),
      element("p", { className: "chips" }, ...known.shifts.map(({ name, heading }) => element("a", { href: `#${name}` }, `${heading}: ${among(name).length}`))),
      runtimes[0] !== runtimes[1] && element("p", { className: "aside" }, `ONNX Runtime goes from ${runtimes.join(" to ")}.`),
    ),
    ...known.shifts.map((shift) => section(shift, among(shift.name), operators[shift.name] ?? [], [from, to])),
  ];
}

function reveal() {
  const named = document.getElementById(location.hash.slice(1));
  if (!named || !results.contains(named)) return;
  named.closest("details").open = true;
  named.classList.add("mine");
  named.scrollIntoView({ block: named.matches("tr") ? "center" : "start" });
}

async function show(target) {
  const shown = await comparison(target).catch((error) => [
    element("p", { className: "answer" }, error instanceof RangeError ? error.message : "The statuses could not be loaded."),
  ]);
  if (target === (await myTarget())) results.replaceChildren(...shown);
  reveal();
}

if (form) {
  for (const name of ["from", "to"]) form.elements[name].value ||= new URLSearchParams(location.search).get(name) ?? "";
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", async () => {
    const target = await myTarget();
    keepInAddress({ ...Object.fromEntries(new FormData(form)), ...target?.typed });
    show(target);
  });
  addEventListener("hashchange", reveal);
  onTarget(show);
}
