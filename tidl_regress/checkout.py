"""Loads the pytest plugin in this project's own checkout, and does nothing anywhere else.

conftest.py is not enough: pytest takes the value in `--cases DIR` for a test path and looks for
conftest.py there instead. Every pytest run on the machine imports this module, so it stays this small.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_ROOT = Path(__file__).resolve().parent.parent
CHECKOUT = _ROOT if (_ROOT / "conftest.py").is_file() and (_ROOT / "cases").is_dir() else None
PACKAGED_CASES = CHECKOUT / "cases" if CHECKOUT else Path(__file__).parent / "packaged_cases"


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if CHECKOUT and early_config.invocation_params.dir.resolve().is_relative_to(CHECKOUT):
        early_config.pluginmanager.import_plugin("tidl_regress.pytest_plugin")
