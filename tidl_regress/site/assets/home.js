// The home page's box that matches a pasted log. The log never leaves the page.

import { element, link } from "./dom.js";
import { decoded, isLog } from "./log.js";
import { matchLog } from "./signatures.js";
import { badgeSlot, showBadges } from "./target.js";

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
    element("p", {}, labels.filter(Boolean).join(" "), " ", badgeSlot(id)),
    element("pre", {}, element("code", {}, line)),
    // The build made these from Markdown, with raw HTML turned off.
    element("div", { innerHTML: alternatives && check ? check : check + wayOut }),
  );
}

const say = (...words) => results.replaceChildren(element("p", {}, ...words));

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
  else if (found.length) say(`${count}. A match is a lead, and not a diagnosis.`);
  else {
    const advice = [link("scan/", "scan your model"), ", or look up ", link("operators/", "its operators"), "."];
    say("No known signature is in this log. Wrong outputs often leave none: ", ...advice);
  }
  results.append(...found.map(card));
  showBadges();
}

async function read(file) {
  if (!(await loaded())) return;
  const text = decoded(new Uint8Array(await file.arrayBuffer()), signatures);
  const isText = isLog(text, signatures) && !file.name.endsWith(".onnx");
  box.value = isText ? text : "";
  if (!isText) say(`${file.name} is not text. Unpack an archive first. For a model, `, link("scan/", "use scan"), ".");
  else if (!text.trim()) say(`${file.name} is empty.`);
  else showMatches();
}

if (box) {
  box.addEventListener("input", showMatches);
  box.addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    read(file);
  });
  document.getElementById("log-file").addEventListener("change", ({ target }) => target.files[0] && read(target.files[0]));
}
