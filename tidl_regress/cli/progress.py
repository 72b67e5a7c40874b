"""Progress on standard error: a line that is redrawn on a terminal, and a line now and then in a log."""

import sys
import time

from tidl_regress.text import time_left

LOG_SECONDS = 30


class ProgressLine:
    def __init__(self) -> None:
        self._logged = self._began = 0.0

    def __call__(self, doing: str, done: int, total: int) -> None:
        self._began = self._began if done else time.monotonic()
        line = f"{doing}: {done} of {total}{time_left(time.monotonic() - self._began, done, total)}"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="\n" if done == total else "", file=sys.stderr, flush=True)
        elif not done or time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            print(line if done else doing, file=sys.stderr, flush=True)
