// Matches a log as `tidl-regress triage` does: this follows triage/matching.py. A test compares the two.

import { Log } from "./log.js";

const ROLES = ["cause", "consequence", "warning", "fallback"];

const sortedBy = (items, key) =>
  items
    .map((item) => [key(item), item])
    .sort(([one], [other]) => one.map((part, place) => part - other[place]).find(Boolean) ?? 0)
    .map(([, item]) => item);
const distance = (one, other) =>
  Math.min(...one.spans.flatMap(([a, b]) => other.spans.map(([c, d]) => Math.max(a - d, c - b))));
const rank = (lead) => lead.generic ?? -1;
const isTelling = (lead) => lead.generic === null;
const isNamed = (lead) => lead.by === "tracker id";

function leadsIn(log, { cases, clues }) {
  const { release, soc, flows, operators, listsNodes, layers, places } = log.context();
  return clues.flatMap((clue) => {
    const [entry, spans] = [cases[clue.case], log.find(clue)];
    const hasOperator = entry.operators.some((name) => operators.has(name) || (!listsNodes && layers.has(name)));
    const sharesPlace = (entry.stops[release] ?? []).some((place) => places.has(place));
    const isOfRelease = entry.reported_on.includes(release) || release in entry.stops;
    const isPointedTo = sharesPlace || (listsNodes && entry.operators.length ? hasOperator : isOfRelease);
    if (!spans.length || (clue.by !== "refusal" && clue.needs_context && !isPointedTo)) return [];
    const stage = clue.stage !== "any" && log.stageAt(spans[0][0]);
    const support = isOfRelease + entry.reported_on.includes(soc) + sharesPlace + hasOperator;
    const doubts = [
      entry.fixed_in.includes(release),
      soc && entry.confined_to.length && !entry.confined_to.includes(soc),
      flows.length && !entry.flows.some((flow) => flow === "onnxrt" || flows.includes(flow)),
      stage && stage !== clue.stage,
    ].filter(Boolean).length;
    const weight = support + spans.length - 2 * doubts;
    return [{ ...clue, entry, spans, start: spans[0][0], doubts, sharesPlace, weight }];
  });
}

/** The cases that a log points to, the best lead first, each with its level and the lines that matched. */
export function matchLog(text, known) {
  const log = new Log(text, known);
  const explains = (cause, lead) =>
    cause.role === "cause" && lead.role === "cause" && !isNamed(cause) && distance(cause, lead) <= known.near;

  const leads = leadsIn(log, known);
  const best = new Map();
  for (const lead of sortedBy(leads, (lead) => [rank(lead), -lead.spans.length])) {
    const follows = [...best.values()].some((each) => rank(each) < rank(lead) && explains(each, lead));
    if (!best.has(lead.case) && (isTelling(lead) || !(follows || lead.doubts))) best.set(lead.case, lead);
  }
  const kept = leads.filter((lead) => best.get(lead.case) === lead);

  const causes = kept.filter((lead) => isTelling(lead) && !isNamed(lead) && !lead.doubts);
  const graded = kept.map((lead) => {
    const others = (isNamed(lead) ? kept.filter(isNamed) : causes).filter((other) => other !== lead);
    const isLikely = isNamed(lead)
      ? !lead.doubts && others.every((other) => other.start < lead.start)
      : causes.includes(lead) && others.every((other) => distance(other, lead) >= 0);
    const follows =
      causes.includes(lead) &&
      others.some((other) => other.start < lead.start && distance(other, lead) >= 0 && explains(other, lead));
    return { ...lead, isLikely, role: follows ? "consequence" : lead.role };
  });

  const areAlternatives = (one, other) =>
    !one.isLikely && !other.isLikely && ((one.generic && one.generic === other.generic) || distance(one, other) < 0);
  const groups = [];
  for (const lead of sortedBy(graded, (lead) => [!lead.sharesPlace, -lead.weight, lead.needs_context])) {
    const group = groups.find(([first]) => areAlternatives(first, lead));
    if (group) group.push(lead);
    else groups.push([lead]);
  }
  const place = ([first]) => [ROLES.indexOf(first.role), !first.isLikely, isNamed(first) !== first.isLikely, first.start];
  return sortedBy(groups, place).flatMap((group) =>
    group.map(({ entry, isLikely, role, by, check, spans }) => ({
      ...entry,
      level: isLikely ? "likely" : "possible",
      role,
      by,
      check,
      alternatives: group.length - 1,
      line: log.quote(spans),
    })),
  );
}
