"""Tools releases and SoCs: one data table, and the names that people type for its rows."""

from tidl_regress.targets.names import (
    Selection,
    find_release,
    find_releases,
    find_soc,
    find_target,
    release_id,
    select_targets,
)
from tidl_regress.targets.table import NEWEST, RELEASES, SOCS, Release, Soc, Target, new_release

__all__ = [
    "NEWEST",
    "RELEASES",
    "SOCS",
    "Release",
    "Selection",
    "Soc",
    "Target",
    "find_release",
    "find_releases",
    "find_soc",
    "find_target",
    "new_release",
    "release_id",
    "select_targets",
]
