"""The installs of TI's tools on this machine: those that are registered, and the one in TIDL_TOOLS_PATH."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tidl_regress.errors import UserError
from tidl_regress.files import data_home
from tidl_regress.outcome import Origin
from tidl_regress.stored import FORMAT, Document, Record
from tidl_regress.targets import RELEASES, Release, Soc, Target, find_soc, new_release

TOOLS_VARIABLE = "TIDL_TOOLS_PATH"


class Install(Record):
    """One tarball, which fixes the SoC, and the Python that has the release's wheel."""

    release: str
    soc: str
    tools: Path
    python: Path
    parent: str | None = None
    """Of a release that is not in the table."""
    downloads: dict[str, str] = {}
    """The SHA-256 of each file that was fetched, by name. Empty for an install that was only registered."""
    no_planner: bool = False
    """The user has declared it a build of TI's published source, which lacks the memory planner."""

    @property
    def origin(self) -> Origin:
        return Origin.SOURCE_BUILD if self.no_planner else Origin.TIDL

    @property
    def key(self) -> tuple[str, str]:
        return self.release, self.soc

    @property
    def name(self) -> str:
        return "/".join(self.key)

    @property
    def fetched(self) -> bool:
        """Whether `tools install` made its folders. If not, they are the user's."""
        return bool(self.downloads)


class Registry(Document):
    installs: list[Install] = []

    @staticmethod
    def path() -> Path:
        return data_home() / "installs.json"

    @classmethod
    def load(cls) -> "Registry":
        return cls.read(cls.path()) if cls.path().exists() else cls.model_construct(format=FORMAT)

    @classmethod
    @contextmanager
    def editing(cls) -> Iterator[dict[tuple[str, str], Install]]:
        """The installs by key, under a lock. They are written back whole unless the block raises."""
        from filelock import FileLock

        cls.path().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{cls.path()}.lock"):
            installs = {install.key: install for install in cls.load().installs}
            yield installs
            cls(format=FORMAT, installs=[installs[key] for key in sorted(installs)]).write(cls.path())

    def find(self, target: Target) -> Install | None:
        return next(
            (each for each in self.installs if each.key == (target.release.id, target.soc.name)), None
        )

    def releases(self) -> dict[str, Release]:
        """The table, and the registered releases that it lacks."""
        known = dict(RELEASES)
        for install in sorted(self.installs, key=lambda install: install.release):
            if install.release not in known:
                known[install.release] = new_release(install.release, known.get(install.parent or ""), known)
        return known


def tools_in_environment(environment: Mapping[str, str] = os.environ) -> Path | None:
    return Path(environment[TOOLS_VARIABLE]).absolute() if environment.get(TOOLS_VARIABLE) else None


def install_in_environment(tools: Path, target: Target, python: Path | None, no_planner: bool) -> Install:
    # Not resolved: a virtual environment's interpreter is a link that must keep its own path.
    interpreter = (python or Path(sys.executable)).absolute()
    return Install(
        release=target.release.id, soc=target.soc.name, tools=tools, python=interpreter, no_planner=no_planner
    )


def soc_in_environment(tools: Path) -> Soc:
    """The SoC that TI's own set-up leaves in the variable SOC or in the folder's name."""
    for hint in filter(None, (tools.parent.name, tools.parent.parent.name, os.environ.get("SOC"))):
        try:
            return find_soc(hint)
        except UserError:
            continue
    raise UserError(f"The tools in {TOOLS_VARIABLE} are built for one SoC. Name it with --soc.")
