// "My target": the release and chip that the reader names once, in the bar of every page.

import { data, element } from "./dom.js";

export const ANY = "any";
const KEY = "tidl-target";
const form = document.querySelector("form.target");
const listeners = [];

/** As targets/names.py finds a SoC. */
function findSoc(typed, { socs, patterns, unserved }) {
  if (!typed || typed.toLowerCase() === "all") return ANY;
  const words = typed.toLowerCase().replace(new RegExp(patterns.starterKit), "$1a").split(/[^a-z0-9]+/);
  const named = words.map((word) => word.split("x")[0]).filter((word) => Object.hasOwn(socs, word));
  const [soc, ...others] = new Set(named.map((word) => socs[word]));
  if (!soc || others.length) throw new RangeError(`Unknown chip “${typed}”.`);
  if (soc in unserved) throw new RangeError(`No release has tools for ${soc.toUpperCase()}. ${unserved[soc]}`);
  return soc;
}

/** As targets/names.py finds a release. */
export function findRelease(typed, soc, { versions, patterns }) {
  if (!typed) return ANY;
  const numbers = new RegExp(`^${patterns.version}$`, "i").exec(typed)?.[1].split(/\D/).map(Number);
  const releases = versions[numbers?.join(".")];
  if (!releases) throw new RangeError(`Unknown SDK or tools release “${typed}”.`);
  if (!releases[soc]) throw new RangeError(`${releases[ANY]} has no tools for ${soc.toUpperCase()}.`);
  return releases[soc];
}

export function resolve({ sdk, soc: chip }, names) {
  const soc = findSoc(chip, names);
  return { soc, release: findRelease(sdk, soc, names) };
}

/** The answers that the build worked out for a SoC, by case and release. */
export async function answersOn(soc) {
  const { releases, cases, answers } = await data(`answers/${soc}`);
  return { ids: Object.keys(cases), releases, of: (id, release) => answers[cases[id]?.[releases.indexOf(release)]] };
}

export const badge = ({ state, grade, label, reason }) =>
  element("span", { className: `status ${state} ${grade}`, title: reason }, label);

export const inWords = ({ soc, release }) =>
  `${release === ANY ? "any release" : `tools ${release}`} on ${soc === ANY ? "any chip" : soc.toUpperCase()}`;

/** The target, or null if none is named or a name is wrong. */
async function read() {
  const typed = { sdk: form.elements.sdk.value.trim(), soc: form.elements.soc.value.trim() };
  const said = document.getElementById("target-said");
  said.className = said.textContent = "";
  if (!typed.sdk && !typed.soc) return null;
  try {
    const names = await data("names");
    const target = resolve(typed, names);
    const answers = await answersOn(target.soc);
    said.textContent = `Pages answer for ${inWords(target)}.`;
    return { ...target, typed, groups: names.groups, ids: answers.ids, answer: (id) => answers.of(id, target.release) };
  } catch (error) {
    said.className = "wrong";
    said.textContent = `${error instanceof RangeError ? error.message : "The statuses could not be loaded."} No target is set.`;
    return null;
  }
}

/** A browser may refuse storage. The choice then lasts for one page. */
function remember(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

// A link's target lasts for this tab, and leaves the reader's own choice as it is.
const asked = new URLSearchParams(location.search);
const linked = { sdk: asked.get("sdk") ?? asked.get("release") ?? "", soc: asked.get("soc") ?? "" };
const isLinked = linked.sdk || linked.soc;
if (isLinked) remember(() => sessionStorage.setItem(KEY, JSON.stringify(linked)));
const kept = isLinked ? linked : remember(() => JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY)));
for (const name of ["sdk", "soc"]) form.elements[name].value ||= kept?.[name] ?? "";

let current = read();
export const myTarget = () => current;

/** Calls `show` with the target, now and whenever it changes. */
export function onTarget(show) {
  const showCurrent = async () => {
    const reading = current;
    const target = await reading;
    if (reading === current) await show(target);
  };
  listeners.push(showCurrent);
  showCurrent();
}

/** Fills each element that has `data-badge` with that case's status on the target. */
export async function showBadges() {
  const target = await current;
  for (const each of document.querySelectorAll("[data-badge]")) {
    each.replaceChildren(...(target ? [badge(target.answer(each.dataset.badge))] : []));
  }
}

export function badgeSlot(id) {
  const slot = element("span", {});
  slot.dataset.badge = id;
  return slot;
}

/** Puts values in the address, so that it can be shared. An empty one is taken out. */
export function keepInAddress(values) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", () => {
  const typed = Object.fromEntries(new FormData(form));
  remember(() => (localStorage.setItem(KEY, JSON.stringify(typed)), sessionStorage.removeItem(KEY)));
  keepInAddress({ ...typed, release: "" });
  current = read();
  for (const listener of listeners) listener();
});

data("names").then(({ suggested, socs, unserved }) => {
  const options = (values) => values.map((value) => element("option", { value }));
  const chips = Object.keys(socs).filter((name) => !(socs[name] in unserved));
  document.getElementById("sdks").append(...options(suggested));
  document.getElementById("chips").append(...options(chips.map((name) => name.toUpperCase()).sort()));
});
