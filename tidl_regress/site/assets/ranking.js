// Ranks pages as catalog/search.py ranks cases, with lunr and the rules that it exports.

import { element } from "./dom.js";

// lunr is no module.
await new Promise((onload, onerror) => {
  document.head.append(element("script", { src: new URL("lunr.js", import.meta.url), onload, onerror }));
});

const stem = (word) => lunr.stemmer(new lunr.Token(word)).toString();
const bare = (name) => name.toLowerCase().replace(/[ #_.-]/g, "");

export class Ranking {
  constructor(pages, rules) {
    Object.assign(this, { pages, rules, ignored: new Set(rules.ignored.split(/\s+/)) });
    const builder = new lunr.Builder();
    builder.field("text");
    pages.forEach(({ terms }, id) => {
      builder.add({ id, text: Object.entries(terms).flatMap(([term, times]) => Array(times).fill(term)) });
    });
    this.index = builder.build();
  }

  /** The pages of which the query is a name, such as a tracker id. */
  named(query) {
    return this.pages.filter(({ names }) => names.map(bare).includes(bare(query)));
  }

  /** The best first: all that have every word, and a few that have some. */
  rank(query) {
    const asked = this.#words(query).map((word) => this.#corrected(word));
    const own = asked.filter((word) => !this.ignored.has(word)).map(stem);
    const wanted = new Set([...own, ...this.#meant(asked.map(stem))]);
    if (!wanted.size) return [];
    return this.index
      .query((asking) => asking.term([...wanted]))
      .sort((one, other) => other.score - one.score || one.ref - other.ref)
      .filter(
        ({ score, matchData }, place, [best]) =>
          own.every((term) => term in matchData.metadata) ||
          (place < this.rules.best && score >= this.rules.leastShare * best.score),
      )
      .map(({ ref }) => this.pages[ref]);
  }

  #words(query) {
    const { joined, respelt, compound } = this.rules;
    let text = query.toLowerCase();
    for (const pattern of joined) text = text.replace(new RegExp(pattern, "g"), (...match) => match.slice(1, -2).join(""));
    for (const [pattern, spelling] of Object.entries(respelt)) text = text.replace(new RegExp(pattern, "g"), spelling);
    // Python's \W knows every alphabet, and JavaScript's only one.
    return (text.match(new RegExp(compound.replace("\\W", "\\p{P}\\p{S}\\p{Z}\\p{C}\\p{M}"), "gu")) ?? []).flatMap((whole) => {
      const parts = whole.split(/[-_.:]+/);
      return parts.length === 1 ? parts : [...parts, parts.join("")];
    });
  }

  #meant(stems) {
    return stems.flatMap((first, start) =>
      (Object.hasOwn(this.rules.meanings, first) ? this.rules.meanings[first] : [])
        .filter(([phrase]) => phrase.every((each, offset) => stems[start + offset] === each))
        .map(([, meaning]) => meaning),
    );
  }

  #corrected(word) {
    if (!/^[a-z]{5,}$/.test(word) || this.ignored.has(word) || stem(word) in this.index.invertedIndex) return word;
    const known = lunr.TokenSet.fromArray(this.rules.vocabulary.filter((each) => each[0] === word[0]));
    const nearby = (edits) => known.intersect(lunr.TokenSet.fromFuzzyString(word, edits)).toArray().sort()[0];
    return nearby(1) ?? (word.length > 7 ? nearby(2) : undefined) ?? word;
  }
}
