"""The one guard of all that a command writes. It is asked first: better now than after an hour's run."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from tidl_regress.checkout import PACKAGED_CASES
from tidl_regress.errors import UserError
from tidl_regress.files import is_stream, real_path


class Destinations:
    """Knows what a command reads, and what it is to write. Asking creates nothing."""

    def __init__(
        self,
        *,
        models: Iterable[Path] = (),
        files: Iterable[Path | str | None] = (),
        options: Mapping[str, object] | None = None,
        cases: Iterable[Path] = (),
    ) -> None:
        """Any of the compile `options` may name a file. What names no file is passed over."""
        self._models = list(models)
        self._named = [str(name) for name in (*files, *(options or {}).values()) if name]
        self._case_roots = [real_path(root) for root in (PACKAGED_CASES, *cases)]
        self._files: list[Path] = []
        self._folders: list[Path] = []

    def file(self, flag: str, path: Path, *, is_observation: bool = False) -> None:
        """One that may be written, or replaced."""
        if is_stream(path):
            return
        real = real_path(path)
        if real.is_dir():
            raise UserError(f"{flag}: {path} is a folder. Name the file to write.")
        if real.exists() and (source := next(filter(real.samefile, self._inputs), None)):
            raise UserError(f"{flag}: {path} is the input {source}, which is never overwritten.")
        if self._is_of_a_case(real) and not is_observation:
            raise UserError(f"{flag}: {path} belongs to a case, which is never overwritten.")
        if any(other.is_relative_to(real) for other in (*self._files, *self._folders)):
            raise UserError(f"{flag}: {path} is also another output of this command.")
        if real.exists() and not os.access(real, os.W_OK):
            raise UserError(f"{flag}: {path} is read-only.")
        self._check_way_to(flag, path, real.parent)
        self._files.append(real)

    def folder(self, flag: str, path: Path, *, if_occupied: str = "") -> Path:
        """One to add files to, as its real path. With `if_occupied`, the way out, it must be new or empty."""
        real = real_path(path)
        if real.exists() and not real.is_dir():
            raise UserError(f"{flag}: {path} is a file. Name a new or empty folder.")
        if if_occupied and real.exists() and any(real.iterdir()):
            raise UserError(f"{flag}: {path} is not an empty folder. {if_occupied}")
        self._check_way_to(flag, path, real)
        self._folders.append(real)
        return real

    @cached_property
    def _inputs(self) -> list[Path]:
        """Only for a destination that exists, since it means reading the models."""
        paths = [*map(Path, self._named)]
        for model in self._models:
            from tidl_regress.graphs.load import errors_about, files_of  # slow to import

            with errors_about(model):
                paths += sorted(files_of(model))
        # os.path, since a value that is too long for a name is no error there.
        return [real for real in map(real_path, paths) if os.path.exists(real)]  # noqa: PTH110

    def _is_of_a_case(self, real: Path) -> bool:
        if real.match("sweep-*-*-*.json") and real.parent in self._case_roots:
            return True
        is_observation = real.parent.name == "runs" and real.suffix == ".json"
        if not (is_observation or real.name in {"case.md", "model.py"}):
            return False
        case = real.parents[1] if is_observation else real.parent
        is_loaded_with = (case / "case.md").exists() or (PACKAGED_CASES / case.name).is_dir()
        return is_loaded_with and any(root in {case, case.parent} for root in self._case_roots)

    def _check_way_to(self, flag: str, path: Path, folder: Path) -> None:
        if any(map(folder.is_relative_to, self._files)):
            raise UserError(f"{flag}: {path} is also another output of this command, or lies in one.")
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise UserError(f"{flag}: cannot write in {nearest}: {error.strerror}") from None
