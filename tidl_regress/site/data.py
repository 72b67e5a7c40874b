"""The site's JSON: the knowledge base for other tools, and the signatures for the log box."""

import json
from collections.abc import Sequence

from pydantic import Field

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.export import ExportedCase, export
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.status import Grade
from tidl_regress.site.entries import Entry, Look, by_look
from tidl_regress.site.log_box import log_box_data
from tidl_regress.stored import FORMAT, Document, Record


class DerivedStatus(Record):
    """What follows from a case's reports and current observations, for any flow and bit width."""

    case: str
    state: State
    grade: Grade
    releases: dict[str, list[str]] = Field(description="By SoC. A target that no status lists is unknown.")


class CaseObservation(Observation):
    case: str
    stale: bool = Field(description="The toy has changed since, so no status rests on this.")


class KnowledgeBase(Document):
    """The known issues of TIDL. Only a status with the grade `predicted` rests on a prediction."""

    cases: list[ExportedCase]
    observations: list[CaseObservation]
    statuses: list[DerivedStatus]


def data_files(entries: Sequence[Entry]) -> dict[str, str]:
    cases = [entry.case for entry in entries]
    base = KnowledgeBase(
        format=FORMAT,
        cases=[export(case) for case in cases],
        observations=[
            CaseObservation(**dict(seen), case=entry.case.id, stale=seen in entry.stale)
            for entry in entries
            for seen in entry.case.observations
        ],
        statuses=[status for entry in entries for status in _statuses(entry)],
    )
    return {
        "cases.json": base.model_dump_json(),
        "cases.schema.json": json.dumps(KnowledgeBase.model_json_schema(mode="serialization"), indent=1),
        "assets/signatures.json": json.dumps(log_box_data(cases)),
    }


def _statuses(entry: Entry) -> list[DerivedStatus]:
    found: dict[Look, dict[str, list[str]]] = {}
    for soc, statuses in entry.by_soc.items():
        for look, releases in by_look(statuses).items():
            found.setdefault(look, {})[soc] = releases
    return [
        DerivedStatus(case=entry.case.id, state=state, grade=grade, releases=releases)
        for (state, grade), releases in found.items()
    ]
