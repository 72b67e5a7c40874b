"""sources.toml: the sources that several cases cite, each named once."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from tidl_regress.checkout import PACKAGED_CASES
from tidl_regress.errors import UserError, nearest

SOURCES = "sources.toml"


def with_sources(header: dict[str, Any], case_md: Path) -> dict[str, Any]:
    """Each report's `cite` becomes that entry's keys. A team's own list lies beside its cases."""
    for report in header["report"] if isinstance(header.get("report"), list) else ():
        if isinstance(report, dict) and "cite" in report:
            known = _read(PACKAGED_CASES / SOURCES) | _read(case_md.parent.parent / SOURCES)
            if not isinstance(entry := known.get(name := str(report.pop("cite"))), dict):
                raise UserError(f"{case_md}: report.cite: {SOURCES} has no {name!r}. {nearest(name, known)}")
            report.update(entry | report)
    return header


@cache
def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
