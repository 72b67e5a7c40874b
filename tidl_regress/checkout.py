"""Loads the pytest plugin in this project's own checkout, and does nothing anywhere else.

conftest.py is not enough. Until pytest knows our options it takes the value in `--cases DIR` for a test path,
and looks for its root folder, its settings and conftest.py there. Every pytest run on the machine imports
this module, so it stays this small.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_ROOT = Path(__file__).resolve().parent.parent
CHECKOUT = _ROOT if (_ROOT / "conftest.py").is_file() and (_ROOT / "cases").is_dir() else None
PACKAGED_CASES = CHECKOUT / "cases" if CHECKOUT else Path(__file__).parent / "packaged_cases"


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    import pytest

    config = pluginmanager.get_plugin("pytestconfig")
    if not (CHECKOUT and config and config.invocation_params.dir.resolve().is_relative_to(CHECKOUT)):
        return
    typed = [str(argument) for argument in config.invocation_params.args]
    flags = {argument.partition("=")[0] for argument in typed}
    is_chosen = flags & {"--rootdir", "--config-file", "-c"}
    if "--sdk" in flags and not is_chosen and config.rootpath.resolve() != CHECKOUT:
        # pytest settles on a root before it loads any plugin, so the only way back is to start again.
        again = [f"--config-file={CHECKOUT / 'pyproject.toml'}", *typed]
        raise SystemExit(pytest.main(again, config.invocation_params.plugins))
    pluginmanager.import_plugin("tidl_regress.pytest_plugin")
