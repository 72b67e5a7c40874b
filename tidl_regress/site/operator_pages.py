"""A page for each operator that TIDL offloads or a case names, and their index."""

import re
from collections.abc import Iterator, Sequence

from tidl_regress.offload import COMMON_RULES, OPERATORS, Rule, rules_for
from tidl_regress.site.case_table import case_list
from tidl_regress.site.entries import Entry
from tidl_regress.site.markup import (
    Html,
    Page,
    facts,
    has_page,
    heading,
    link,
    markdown,
    row,
    table,
    tag,
)
from tidl_regress.site.statuses import legend
from tidl_regress.text import counted


def operator_pages(entries: Sequence[Entry]) -> Iterator[Page]:
    by_operator: dict[str, list[Entry]] = {name: [] for name in OPERATORS}
    for entry in entries:
        for name in filter(has_page, entry.case.header.operators):
            by_operator.setdefault(name, []).append(entry)
    rows = []
    for name in sorted(by_operator, key=str.lower):
        yield _page(name, by_operator[name])
        counts = (str(len(found) or "") for found in (by_operator[name], rules_for(name)))
        rows.append(row(link("operators", name), _first_offloaded(name), *counts))
    source = markdown(
        "operators",
        heading("Operators"),
        "What is offloaded, and from when, is predicted by the rules of the `embedded` backend.",
        table(["Operator", "Offloaded from", "Cases", "Offload rules"], rows),
        "## Rules for every operator",
        _rule_table(COMMON_RULES),
    )
    yield Page("operators", "Operators", source, list(dict.fromkeys(map(_message, COMMON_RULES))))


def _first_offloaded(name: str) -> str:
    return OPERATORS[name].since if name in OPERATORS else "no known release"


def _page(name: str, entries: Sequence[Entry]) -> Page:
    address, support, rules = f"operators/{name}", OPERATORS.get(name), rules_for(name)
    source = markdown(
        address,
        heading(name, tag("a", "Operators", href="/operators/"), name),
        facts(
            ("Offloaded from (predicted)", _first_offloaded(name)),
            ("Best source", support.source if support else None),
        ),
        "## Cases",
        *([case_list(entries), legend()] if entries else ["No case names this operator."]),
        "## Offload rules",
        "Predicted by the `embedded` backend. The first rule to refuse a node gives the message. "
        "The [rules for every operator](../index.md#rules-for-every-operator) apply too.",
        _rule_table(rules) if rules else "None is about this operator alone.",
    )
    summary = f"{counted(len(entries), 'case')} and {counted(len(rules), 'offload rule')}."
    return Page(address, f"{name} operator", source, [summary, *dict.fromkeys(map(_message, rules))], [name])


def _rule_table(rules: Sequence[Rule]) -> Html:
    return table(["Refused with", "Applies to", "Then", "Best source"], map(_rule, rules), "rules")


def _message(rule: Rule) -> str:
    return re.sub(r"\{[^{}]*\}", "…", rule.message)


def _rule(rule: Rule) -> Html:
    consequence = "the compile fails" if rule.fatal else "runs on Arm"
    return row(
        _message(rule), (tag("div", part) for part in rule.scope.split("; ")), consequence, rule.source
    )
