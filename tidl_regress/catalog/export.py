"""A case as JSON: what `tidl-regress cases --json` prints and the site publishes."""

import json
from collections.abc import Iterable

from pydantic import Field

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import Header, Report, Signature, StatedVariant
from tidl_regress.stored import Record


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
