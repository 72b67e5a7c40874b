"""A case as JSON: what `tidl-regress cases --json` prints and the site publishes."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import Header, Report, Signature, StatedVariant
from tidl_regress.stored import FORMAT, Record

if TYPE_CHECKING:
    from tidl_regress.catalog.upgrade import Upgrade


class Citation(Record):
    name: str
    url: str | None


class ExportedCase(Header):
    """A known issue of TIDL. All of it is reported or labelled; it holds no observation and no prediction."""

    id: str
    title: str
    has_toy: bool
    sources: list[Citation] = Field(description="Each source of the reports, once.")
    sections: dict[str, str] = Field(description="The explanation as Markdown, by heading.")
    # Declared again to drop TOML's singular names, which the schema would otherwise give.
    signatures: list[Signature]
    variants: list[StatedVariant]
    reports: list[Report]


def export(case: Case) -> ExportedCase:
    sources = dict.fromkeys(Citation(name=report.source, url=report.url) for report in case.header.reports)
    return ExportedCase(
        **dict(case.header),
        id=case.id,
        title=case.title,
        has_toy=case.has_toy,
        sources=list(sources),
        sections=case.sections,
    )


def as_json_list(cases: Iterable[Case]) -> list[str]:
    return json.dumps([export(case).model_dump(mode="json") for case in cases], indent=1).splitlines()


def upgrade_as_json(upgrade: "Upgrade") -> list[str]:
    cases = [
        {"id": case.id, "title": case.title, "shift": shift}
        | {side: {"state": s.state, "grade": s.grade} for side, s in zip(("from", "to"), pair, strict=True)}
        for shift, found in upgrade.cases.items()
        for case, pair in found.items()
    ]
    ends = {"from": upgrade.before.release.id, "to": upgrade.after.release.id, "soc": upgrade.after.soc.name}
    content = {"format": FORMAT, **ends, "cases": cases, "predicted_operators": upgrade.operators}
    return json.dumps(content, indent=1).splitlines()
