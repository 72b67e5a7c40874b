"""--sweep, --ops and --max-seconds as they are typed. Without them, none of the sweep is imported."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tidl_regress.errors import UserError
from tidl_regress.harness.settings import time_limit

if TYPE_CHECKING:
    from tidl_regress.catalog import Catalog
    from tidl_regress.sweep.trials import Sweep


TIMEOUT = 120.0


def stage_timeout(typed: float | None, is_wanted: bool, has_models: bool) -> float:
    """Generated models are tiny, and in thousands some hang. A user's own may need the usual time."""
    return time_limit(typed, default=TIMEOUT) if is_wanted and not has_models else time_limit(typed)


def requested_sweep(
    is_wanted: bool,
    named: Sequence[str],
    operators: Sequence[str],
    seconds: float | None,
    catalog: Catalog,
    private: Sequence[Path],
) -> tuple[Sweep | None, list[str]]:
    """And the positional arguments that are not the ids of its models."""
    if not is_wanted:
        if operators or seconds is not None:
            raise UserError("--ops and --max-seconds go with --sweep.")
        return None, list(named)
    from tidl_regress.sweep.causes import KnownCauses
    from tidl_regress.sweep.pinned import choose_models
    from tidl_regress.sweep.trials import Sweep

    time_limit(seconds, "--max-seconds")
    ids = [name for name in named if re.fullmatch(r"\w+\.[0-9]+", name)]
    sweep = Sweep(choose_models(ids, operators), KnownCauses(catalog), private, seconds, by_name=bool(ids))
    return sweep, [name for name in named if name not in ids]
