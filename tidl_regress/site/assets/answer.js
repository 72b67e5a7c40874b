// What a page says first, for the reader's target.

import { element, link } from "./dom.js";
import { ANY, answersOn, badge, inWords, onTarget, showBadges } from "./target.js";

const all = (selector) => [...document.querySelectorAll(selector)];
const panel = document.getElementById("answer");
const unanswered = panel && [...panel.childNodes];

function ofCase(id, target) {
  const answer = target.answer(id);
  panel.className = `answer ${answer.group}`;
  return [
    element("p", {}, element("strong", {}, target.groups[answer.group]), `: ${inWords(target)} `, badge(answer)),
    element("p", { className: "aside" }, [answer.note, answer.reason].filter(Boolean).join(". ")),
    answer.group !== "clear" &&
      element("p", {}, element("a", { href: "#what-to-do" }, "What to do"), " · ", link(`upgrade/#${id}`, "Would an upgrade help?")),
  ];
}

async function ofAll(target) {
  // A release's page answers for that release, on the reader's chip.
  const release = panel.dataset.release ?? target.release;
  const answers = await answersOn(target.soc);
  const where = inWords({ soc: target.soc, release });
  if (!answers.releases.includes(release)) return [element("p", {}, `There are no ${where}.`)];
  const query = panel.dataset.release ? `?sdk=${release}&soc=${target.soc === ANY ? "" : target.soc}` : "";
  const counts = Object.entries(target.groups).map(([group, heading]) => {
    const count = answers.ids.filter((id) => answers.of(id, release).group === group).length;
    return link(`cases/${query}#${group}`, `${heading}: ${count}`);
  });
  const upgrade = link(panel.dataset.release ? `upgrade/?to=${release}` : "upgrade/", "Should I upgrade?");
  return [element("p", {}, element("strong", {}, `Cases for ${where}`)), element("p", { className: "chips" }, ...counts, upgrade)];
}

onTarget(showBadges);
onTarget(async (target) => {
  const { release = ANY, soc = ANY } = target ?? {};
  const fits = (listed, own) => !listed || own === ANY || listed.split(" ").includes(own);
  for (const each of all("[data-releases]")) {
    each.hidden = !fits(each.dataset.releases, release) || !fits(each.dataset.socs, soc);
  }
  for (const each of all("[data-needs-release]")) each.hidden = release === ANY;
  for (const each of all("[data-mine]")) each.classList.toggle("mine", [release, soc].includes(each.dataset.mine));
  for (const code of all(".for-my-target code")) {
    code.dataset.example ??= code.textContent;
    const isWhole = release !== ANY && soc !== ANY;
    code.textContent = code.dataset.example.replace(/--sdk \S+ --soc \S+/g, (example) => (isWhole ? `--sdk ${release} --soc ${soc}` : example));
  }
  if (!panel) return;
  panel.className = "answer";
  const id = panel.dataset.case;
  panel.replaceChildren(...(!target ? unanswered : id ? ofCase(id, target) : await ofAll(target)).filter(Boolean));
});

// On a narrow screen, a status grid starts where the issue does.
for (const grid of all(".status-grid")) {
  const starts = [...grid.querySelectorAll("td:has(.fails, .limit)")].map((cell) => cell.offsetLeft);
  if (starts.length) grid.parentElement.scrollLeft = Math.min(...starts) - 110;
}

// The theme's copy button takes `data-copy`: the commands of a transcript, without prompts and output.
for (const code of all("article pre > code")) {
  const commands = code.textContent.startsWith("$ ") && code.textContent.match(/^\$ (.*\\\n)*.*/gm);
  if (commands) code.dataset.copy = commands.map((line) => line.slice(2).replace(/ {2,}# .*/, "")).join("\n");
}
