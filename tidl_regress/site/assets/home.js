// The home page's box that matches a pasted log. The log never leaves the page.

import { element } from "./dom.js";
import { decoded } from "./log.js";
import { matchLog } from "./signatures.js";

const box = document.getElementById("log");
const results = document.getElementById("log-results");
let signatures;

const ROLES = { consequence: "It followed from the above.", warning: "It spoils the result.", fallback: "It runs on Arm." };

function card({ id, title, level, role, by, alternatives, line, check, way_out: wayOut }) {
  const labels = [
    level === "likely" ? "Likely." : "Possible.",
    by === "last line" && "The log stops here.",
    alternatives && `One of ${alternatives + 1} alternatives.`,
    ROLES[role],
  ];
  return element(
    "div",
    { className: `match ${level}` },
    element("a", { className: "match-title", href: `cases/${id}/` }, title),
    element("p", {}, labels.filter(Boolean).join(" ")),
    element("pre", {}, element("code", {}, line)),
    // The build made these from Markdown, with raw HTML turned off.
    element("div", { innerHTML: alternatives && check ? check : check + wayOut }),
  );
}

const say = (text, ...cards) => results.replaceChildren(element("p", {}, text), ...cards);

async function loaded() {
  try {
    return (signatures ??= await (await fetch(new URL("signatures.json", import.meta.url))).json());
  } catch {
    say("The signatures could not be loaded, so the log was not read.");
  }
}

async function showMatches() {
  if (!(await loaded())) return;
  const found = matchLog(box.value, signatures);
  const count = found.length === 1 ? "1 case matches" : `${found.length} cases match, the best lead first`;
  if (!box.value.trim()) results.replaceChildren();
  else if (found.length) say(`${count}. A match is a lead, and not a diagnosis.`, ...found.map(card));
  else say("No known signature is in this log. Wrong outputs often leave none: search for the operator.");
}

async function dropped(event) {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  if (!(await loaded())) return;
  box.value = decoded(new Uint8Array(await file.arrayBuffer()), signatures);
  showMatches();
}

if (box) {
  box.addEventListener("input", showMatches);
  box.addEventListener("drop", dropped);
}
