"""Finished runs on disk: the artifacts that a failure points to, and the cache that a rerun resumes from."""

import contextlib
import os
import shutil
import time
import zipfile
from pathlib import Path

from tidl_regress.backends import worker
from tidl_regress.backends.base import Run
from tidl_regress.outcome import Outcome, Placement, Stage
from tidl_regress.stored import FORMAT, Document

KEEP_DAYS = 14
ARTIFACT_BYTES = 5 * 10**9
"""For all runs together. The importer of 11.2 writes 35 MB for the smallest network, and a run holds two."""
_TRIMMED = "artifacts-removed.txt"


class _Entry(Document):
    folder: str
    failure: Outcome | None
    placement: Placement | None
    stage: Stage
    notes: tuple[str, ...]
    compile_seconds: float | None


class RunStore:
    """A folder for each run, and an entry that names it. The entry comes last, so no half run is found."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # It holds copies of users' models.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._room = 0
        """The bytes that may be added before the store is measured again."""

    def new_folder(self, key: str) -> Path:
        return self._root / f"{key[:12]}-{os.urandom(3).hex()}"

    def save(self, key: str, run: Run, folder: Path, reusable: bool) -> None:
        entry = self._root / f"{key}.json"
        folder.mkdir(exist_ok=True)
        (folder / "whole.log").write_text(run.log, "utf-8")
        self._make_room(folder)
        if not reusable:
            entry.unlink(missing_ok=True)
            return
        worker.save_frames(str(folder / "result.npz"), run.outputs)
        fields = {name: getattr(run, name) for name in _Entry.model_fields.keys() - {"format", "folder"}}
        _Entry(format=FORMAT, folder=folder.name, **fields).write(entry)

    def load(self, key: str) -> tuple[Run, Path] | None:
        try:
            entry = _Entry.read(self._root / f"{key}.json")
            folder = self._root / entry.folder
            outputs, log = (
                worker.load_frames(str(folder / "result.npz")),
                (folder / "whole.log").read_text("utf-8"),
            )
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            return None  # absent or damaged: either way it is run again
        return Run(
            outputs, entry.failure, entry.placement, entry.stage, log, entry.notes, entry.compile_seconds
        ), folder

    def prune(self) -> None:
        oldest = time.time() - KEEP_DAYS * 86400
        for path in self._root.iterdir():
            with contextlib.suppress(OSError):  # another run may be pruning too
                if path.lstat().st_mtime < oldest:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _make_room(self, newest: Path) -> None:
        with contextlib.suppress(FileNotFoundError):  # another process is making room
            self._room -= _artifact_bytes(newest)
            if self._room >= 0:
                return
            # Other processes add to the store too, so each takes only a small share before it looks again.
            self._room, left = ARTIFACT_BYTES // 50, ARTIFACT_BYTES
            for folder in sorted(self._root.glob("*/"), key=os.path.getmtime, reverse=True):
                left -= (size := _artifact_bytes(folder))
                if size and left < 0 and folder != newest:
                    trim(folder)


def trim(folder: Path) -> None:
    """Removes a run's artifacts and traces. Its model, logs and outputs stay, so it is still reused."""
    if large := [*folder.glob("*/")]:
        before = folder.stat()
        (folder / _TRIMMED).write_text("Removed to save room. --no-cache makes them again.\n", "utf-8")
        for path in large:
            shutil.rmtree(path, ignore_errors=True)
        os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))  # it must expire when it would have


def is_trimmed(folder: Path) -> bool:
    return (folder / _TRIMMED).exists()


def _artifact_bytes(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.glob("*/**/*"))
