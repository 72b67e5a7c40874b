import os
import shutil
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from tests.double import Double
from tidl_regress.catalog import PACKAGED_CASES, Case
from tidl_regress.files import HOME_VARIABLE, cache_home

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Stock runtimes take a while to install, so the tests share those of the user's own cache.
RUNTIMES = cache_home() / "runtimes"


@pytest.fixture(scope="session", autouse=True)
def _no_tools_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(HOME_VARIABLE, str(tmp_path_factory.mktemp("home")))
        for name in ("TIDL_TOOLS_PATH", "SOC"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _children_keep_their_bytecode():
    """Or each would compile the project and pytest's plugins again, which takes longer than its work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _packaged_cases_are_parsed_once():
    """Hundreds of commands read them, and no test edits them. Each command still gets a case of its own."""
    read, read_once, packaged = Case.read, cache(Case.read), PACKAGED_CASES.resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Case, "read", lambda at: replace(read_once(at)) if at.parent == packaged else read(at))
        yield


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """The folders of the cache that are slow to fill, and that hold no result of a run."""
    RUNTIMES.mkdir(parents=True, exist_ok=True)
    return {"runtimes": RUNTIMES, **{name: tmp_path_factory.mktemp(name) for name in ("cases", "triage")}}


@pytest.fixture(autouse=True)
def home(tmp_path_factory, shared_cache, monkeypatch):
    """An empty list of installs, and a cache with no runs."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv(HOME_VARIABLE, str(folder))
    (folder / "cache").mkdir()
    for name, shared in shared_cache.items():
        (folder / "cache" / name).symlink_to(shared)
    return folder


@pytest.fixture
def no_packaged_cases(tmp_path_factory, monkeypatch):
    """For tests that bring their own cases or need none; reading them all would take most of their time."""
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", tmp_path_factory.mktemp("no_cases"))


@pytest.fixture
def double(tmp_path):
    return Double(tmp_path / "TI tools")


@pytest.fixture(scope="session")
def require():
    """Finds a program. Without it a test is skipped on a user's machine, and fails in CI."""

    def find(program, why):
        found = shutil.which(program)
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on PATH; {why}")
        return found

    return find
