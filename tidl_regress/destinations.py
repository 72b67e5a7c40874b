"""Checks where a run's results are to go. Better now than after an hour's run."""

import os
from collections.abc import Iterable
from pathlib import Path

from tidl_regress.errors import UserError


def check_destination(flag: str, path: Path, taken: Iterable[Path] = ()) -> None:
    if path.resolve() in map(Path.resolve, taken):
        raise UserError(f"{flag}: {path} is also another input or output of this command.")
    if path.is_dir():
        raise UserError(f"{flag}: {path} is a folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"{flag}: cannot write in {path.parent}.")
