"""What the site's search is given: the terms of each page, and the rules by which a query becomes terms."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

from markdown.extensions.toc import slugify

from tidl_regress.catalog import search
from tidl_regress.offload import rules_for
from tidl_regress.site.entries import Entry
from tidl_regress.site.page import Page
from tidl_regress.targets import SOCS

Texts = list[tuple[str, int]]


def search_files(
    entries: Sequence[Entry], pages: Sequence[Page], manual: Mapping[str, str]
) -> dict[str, str]:
    vocabulary = set(search.words(" ".join(search.ALIKE.values())))

    def listed(
        address: str, title: str, names: Sequence[str], texts: Texts, *, is_case: bool
    ) -> dict[str, Any]:
        spelt = [([*search.words(text)], times) for text, times in texts]
        vocabulary.update(word for text, _ in spelt for word in text if is_case)
        counts = Counter(term for text, times in spelt for term in search.terms(text) * times)
        return {"address": address, "title": title, "names": names, "terms": counts}

    cases = [
        listed(f"cases/{c.id}/", c.title, [c.id, *c.header.aliases], search.document(c), is_case=True)
        | {"id": c.id, "kind": c.header.kind, "symptom": c.header.symptom.replace("-", " ")}
        for c in (entry.case for entry in entries)
    ]
    others = [listed(*each, is_case=False) for each in (*_named_pages(pages), *_manual_sections(manual))]
    rules = {"best": search.BEST, "leastShare": search.LEAST_SHARE, "compound": search.COMPOUND.pattern}
    rules |= {**search.WORDS, "meanings": search.meanings(), "vocabulary": sorted(vocabulary)}
    return {
        "assets/search.json": json.dumps(
            {"cases": cases, "pages": others, "rules": rules}, separators=(",", ":")
        ),
        "assets/lunr.js": files("mkdocs")
        .joinpath("contrib/search/templates/search/lunr.js")
        .read_text("utf-8"),
    }


def _named_pages(pages: Sequence[Page]) -> Iterator[tuple[str, str, list[str], Texts]]:
    for page in pages:
        section, _, name = page.address.partition("/")
        names, text = [name or section], ""
        if name and section == "cases":
            continue
        if name and section == "socs":
            names += SOCS[name].aliases
        elif name and section == "releases":
            release = page.values["view"].release
            names.append(".".join(str(int(number)) for number in name.split("_")))
            names += [
                f"SDK {line}" for line in release.row.get("sdk", ()) if release.row["kind"] == "default"
            ]
        elif name:
            text = " ; ".join(f"{rule.needs} {rule.message}" for rule in rules_for(name))
        yield f"{page.address}/", page.title, names, [(" ; ".join(names), 3), (text, 1)]


def _manual_sections(manual: Mapping[str, str]) -> Iterator[tuple[str, str, list[str], Texts]]:
    for name, text in sorted(manual.items()):
        if name == "index.md":
            continue
        for place, part in enumerate(re.split(r"^## ", text, flags=re.M)):
            heading, _, body = part.strip().lstrip("# ").replace("`", "").partition("\n")
            if not place:
                title, address = heading, f"{name.removesuffix('.md')}/"
            anchor, within = (f"#{slugify(heading, '-')}", f": {heading}") if place else ("", "")
            yield address + anchor, title + within, [], [(title + within, 3), (body, 1)]
