"""Releases that the offload rules cannot tell apart, so that one prediction serves for all of them."""

from functools import cache

from tidl_regress.targets import RELEASES, Release
from tidl_regress.targets.table import numbers

NAMED = """10_00_04_00 10_00_07_00 10_01_04_00 10_01_06_00 11_00_06_00 11_00_07_00 11_02_12_00
    11_02_16_00"""
"""Every release and firmware at which a placement changes. A test holds the list to its source."""


def first_alike(release: Release) -> Release:
    """The first in the table that places every node as this one does."""
    return _first_alike(release) if release.row else release


@cache
def _first_alike(release: Release) -> Release:
    return next(each for each in RELEASES.values() if _marks(each) == _marks(release))


@cache
def _marks(release: Release) -> list[object]:
    firmware = numbers(release.row.get("firmware", release.id))
    passed = [(name in RELEASES and release.since(name), firmware >= numbers(name)) for name in NAMED.split()]
    return [release.line, *passed]
