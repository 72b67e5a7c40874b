"""Asks the user's own command whether a model fails."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from tidl_regress.errors import UserError
from tidl_regress.reduce.failure import FailedCheck
from tidl_regress.reduce.sketch import Candidate

LOG_BYTES = 1_000_000
_NOT_STARTED = frozenset([126, 127])
# Python exits 1 on any exception, so the status alone would let the search drift to the script's own fault.
_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+([\w.]+)", re.M)


class CommandCheck:
    def __init__(self, command: str, timeout: float) -> None:
        if "{}" not in command:
            raise UserError("--check needs {} where the model's path goes, as in --check './compile.sh {}'.")
        parsed = subprocess.run(["/bin/sh", "-n", "-c", command], capture_output=True, check=False)
        if parsed.returncode:
            raise UserError(
                f"--check is not a valid command: {parsed.stderr.decode(errors='replace').strip()}"
            )
        self._command, self._timeout, self._has_run = command, timeout, False

    def __call__(self, toy: Candidate) -> FailedCheck | None:
        # Neither TMPDIR nor the user's file has a part in this path, so it means nothing to a shell,
        # however the command quotes it.
        with (
            tempfile.TemporaryDirectory(prefix="tidl_", dir="/tmp") as folder,
            tempfile.TemporaryFile() as said,
        ):
            path = Path(folder, "model.onnx")
            path.write_bytes(toy.model.SerializeToString())
            status = self._run(self._command.replace("{}", str(path)), said.fileno())
            said.seek(max(0, said.seek(0, os.SEEK_END) - LOG_BYTES))
            log = said.read().decode(errors="replace")
        what = f"no end after {self._timeout:g} s" if status is None else f"exit status {status}"
        failure = FailedCheck(what, tuple(_EXCEPTION.findall(log)[-1:]), log)
        is_first, self._has_run = not self._has_run, True
        if is_first and status in _NOT_STARTED:
            raise UserError(f"The check cannot be started ({failure}): {failure.last_line}")
        if is_first and status == 0:
            raise UserError("The check exits 0 on the model. It must exit non-zero on a model that fails.")
        return None if status == 0 else failure

    def _run(self, command: str, log: int) -> int | None:
        """None if it hangs. Whatever it started ends with it."""
        process = subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        try:
            status = process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        # As a shell reports a signal, where it has not exec'd the command.
        return status if status >= 0 else 128 - status
