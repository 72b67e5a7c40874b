// Reads a log as logs/pasted.py, triage/context.py and triage/finding.py do, by the patterns that they export.

// What Python takes for a line break and for white space.
const BREAK = /[\n-\r\x1c-\x1e\x85\u2028\u2029]/;
const SPACE = /[\p{White_Space}\x1c-\x1f]+/u;
const LONGEST_QUOTE = 1000;

const squeezed = (text) => text.split(SPACE).filter(Boolean).join(" ");
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const every = (pattern, text) => [...text.matchAll(new RegExp(pattern, "dg"))];
// Python counts an emoji as one character.
const narrow = (text) => text.replace(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");

/** The text of a dropped file. */
export function decoded(bytes, { patterns }) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)];
  const isUtf16 = marked && !new RegExp(patterns.eightBit).test(new TextDecoder("latin1").decode(bytes));
  return new TextDecoder(isUtf16 ? marked : "utf-8").decode(bytes).replaceAll("\0", "");
}

/** A stray control character does not make a file binary, but many do. */
export function isLog(text, { patterns, binary }) {
  const sample = text.slice(0, binary.sample);
  return every(patterns.control, sample).length <= sample.length / binary.oneIn;
}

export class Log {
  constructor(text, known) {
    const without = (name, text, left = "") => text.replace(new RegExp(known.patterns[name], "g"), left);
    let plain = without("speltOutColour", without("colour", text));
    for (const [odd, spelling] of known.respelt) plain = plain.replaceAll(odd, spelling);
    this.known = known;
    this.lines = without("margin", `\n${narrow(plain).split(BREAK).map(squeezed).join("\n")}`, "\n")
      .split("\n")
      .map((line) => (line.includes("%") ? squeezed(without("progressBar", line, " ")) : line))
      .filter(Boolean)
      .join("\n");
    this.flat = this.lines.replaceAll("\n", " ");
    this.tight = this.flat.replaceAll(" ", "");
    this.refusals = this.#refusals();
  }

  /** Its release, SoC, flows, operators, and the places in TI's source that it names. */
  context() {
    const { releasePlaces, releases, socs, flowMarks, nodeListMarks, layerOperators, patterns } = this.known;
    const said = releasePlaces.map((place) => every(place, this.flat).at(-1)).find(Boolean)?.[1];
    const named = new Set(every(patterns.soc, this.flat.toLowerCase()).map(([name]) => socs[name]));
    named.delete(undefined);
    return {
      release: releases.findLast((release) => release <= said),
      soc: named.size === 1 ? [...named][0] : undefined,
      flows: Object.keys(flowMarks).filter((flow) => flowMarks[flow].some((mark) => this.flat.includes(mark))),
      operators: new Set(every(patterns.operator, this.flat).map((match) => match[1])),
      listsNodes: nodeListMarks.some((mark) => this.flat.includes(mark)),
      layers: new Set(every(patterns.layer, this.flat).flatMap(([, name]) => layerOperators[name] ?? name)),
      places: new Set(every(patterns.place, this.flat).map((match) => match[1])),
    };
  }

  /** The stage that had last begun at a place, if the log shows one. */
  stageAt(place) {
    const before = this.flat.slice(0, place);
    const begun = this.known.starts.map(([text, isCompile]) => [before.lastIndexOf(text), isCompile]);
    const [start, isCompile] = begun.reduce((one, other) => (other[0] > one[0] ? other : one));
    return start < 0 ? undefined : isCompile ? "compile" : "inference";
  }

  /** The spans of a clue in the flat text; none if it is not there. */
  find(clue) {
    const fragments = clue.fragments.map(narrow);
    if (clue.by === "tracker id") {
      const named = new RegExp(`(?<![a-z0-9])${literal(fragments[0])}(?![a-z0-9])`, "dgi");
      return [...this.flat.matchAll(named)].slice(-1).map((match) => match.indices[0]);
    }
    if (!fragments.every((fragment) => this.tight.includes(fragment))) return [];
    if (clue.by === "refusal") return this.#refusal(clue);
    if (clue.within !== null) {
      const start = this.tight.lastIndexOf(fragments[0]);
      const rest = this.tight.slice(start);
      const wentOn = rest.length - fragments[0].length > clue.within || clue.unless.some((text) => rest.includes(text));
      return wentOn ? [] : [this.#inFlat([start, start + fragments[0].length])];
    }
    const inOrder = new RegExp(fragments.map((fragment) => `(${literal(fragment)})`).join(`.{0,${clue.gap}}?`), "d");
    return (inOrder.exec(this.tight)?.indices.slice(1) ?? []).map((span) => this.#inFlat(span));
  }

  /** The lines that hold the spans. */
  quote(spans) {
    const line = ([start, end]) => {
      const whole = this.flat.slice(this.lines.lastIndexOf("\n", start) + 1, `${this.lines}\n`.indexOf("\n", end));
      return whole.length > LONGEST_QUOTE ? this.flat.slice(start, end) : whole;
    };
    return [...new Set(spans.map(line))].join("\n");
  }

  #refusal({ wording, refused, needs_context: needsOperator }) {
    const pattern = new RegExp(wording, "d");
    const named = this.refusals.filter(({ operator, reason }) => operator && pattern.test(reason));
    if (named.length) {
      const own = named.filter(({ operator }) => !refused.length || refused.includes(operator));
      return own.map(({ span }) => span).sort((one, other) => one[0] - other[0]).slice(0, 1);
    }
    const match = !needsOperator && pattern.exec(this.tight);
    return match ? [this.#inFlat(match.indices[0])] : [];
  }

  #refusals() {
    const { patterns, refusals } = this.known;
    const matches = refusals.flatMap((pattern) => every(pattern, this.flat));
    for (const table of every(patterns.refusalTable, this.flat)) {
      const row = Object.assign(new RegExp(patterns.refusalRow, "dgy"), { lastIndex: table.indices[0][1] });
      for (const match of this.flat.matchAll(row)) matches.push(match);
    }
    return matches.map(({ groups, indices }) => ({
      operator: groups.operator,
      reason: groups.reason.replaceAll(" ", ""),
      span: indices.groups.reason,
    }));
  }

  #inFlat([start, end]) {
    const skip = (place, letters) => {
      while (letters) letters -= this.flat[place++] !== " ";
      return place;
    };
    const first = skip(0, start + 1) - 1;
    return [first, skip(first, end - start)];
  }
}
