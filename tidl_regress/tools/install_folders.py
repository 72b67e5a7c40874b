"""The folders that `tools install` makes, and the only code that deletes them.

Every attempt works in folders with new names, which nothing uses until the list of installs names them.
Writing that list is therefore the one step that counts, and whatever it does not name is a leftover.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tidl_regress.backends.tidl.installs import Install, Registry
from tidl_regress.files import data_home

_MADE_HERE = re.compile(r"[a-z0-9]+-[0-9a-f]{12}")


class InstallFolders:
    """One release's folder."""

    def __init__(self, release: str) -> None:
        self.folder = data_home() / "tools" / release

    @contextmanager
    def held(self, say: Callable[[str], None]) -> Iterator[None]:
        """Keeps other processes from changing this release's installs."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{self.folder}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another tidl-regress, which is changing the tools of {self.folder.name}.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def new_folder(self, purpose: str) -> Path:
        folder = self.folder / f"{purpose}-{os.urandom(6).hex()}"
        folder.mkdir(parents=True)
        return folder

    def sweep(self, spare: Iterable[Install] = ()) -> None:
        """Delete the folders made here that no install uses. The shelf must be held."""
        installs = (*Registry.load().installs, *spare)
        used = [path.resolve() for install in installs for path in (install.tools, install.python.parent)]
        for folder in self.folder.glob("*"):
            in_use = any(path.is_relative_to(folder.resolve()) for path in used)
            if _MADE_HERE.fullmatch(folder.name) and not in_use:
                shutil.rmtree(folder, ignore_errors=True)
        if self.folder.is_dir() and not self.folder.is_symlink() and not any(self.folder.iterdir()):
            self.folder.rmdir()
