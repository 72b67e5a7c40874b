"""What every benchmark yields, and the command line that they share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tidl_regress.files import HOME_VARIABLE

MISSED = "MISSED"


@dataclass(frozen=True)
class Figure:
    what: str
    measured: object
    target: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        verdict = f"  [{self.target}] {'met' if self.is_met else MISSED}" if self.target else ""
        return f"{self.what:52} {self.measured}{verdict}"


def ratio(what: str, value: float, of: str, *, at_most: float | None = None) -> Figure:
    target = "" if at_most is None else f"at most {at_most:g}"
    return Figure(what, f"{value:7.2f} x {of}", target, at_most is None or value <= at_most)


def count(what: str, right: int, total: int, *, at_least: float = 1) -> Figure:
    """Nothing to count is a miss."""
    is_met = total > 0 and right >= at_least * total
    return Figure(what, f"{right:,} of {total:,}", f"at least {100 * at_least:g}%", is_met)


def main(
    figures: Callable[..., Iterable[Figure]],
    *,
    folder_with: Sequence[str] | None = None,
    options: Callable[[argparse.ArgumentParser], object] = lambda _: None,
) -> None:
    """Prints the figures, and exits 1 on a miss. `folder_with` asks for a FOLDER that holds these.

    They are measured in an empty working folder with a home of its own, so the user's installs play no part.
    """
    module = sys.modules["__main__"]
    parser = argparse.ArgumentParser(
        prog=f"python -m benchmarks.{Path(sys.argv[0]).stem}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if folder_with is not None:
        holding = " and ".join(folder_with)
        parser.add_argument("folder", type=absolute, metavar="FOLDER", help=holding and f"Holds {holding}")
    options(parser)
    given, all_met = vars(parser.parse_args()), True
    for name in folder_with or ():
        if not (given["folder"] / name).exists():
            parser.error(f"{given['folder']} holds no {name}")
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ[HOME_VARIABLE] = str(Path(scratch, "home"))
        Path(scratch, "home").mkdir()
        os.environ.pop("TIDL_TOOLS_PATH", None)
        # An installed package has its bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for figure in figures(**given):
            print(figure, flush=True)
            all_met &= figure.is_met
    sys.exit(0 if all_met else 1)


def absolute(typed: str) -> Path:
    """For an argument, since the working folder changes."""
    return Path(typed).absolute()
