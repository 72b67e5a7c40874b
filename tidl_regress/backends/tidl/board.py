"""A board, reached with the system's ssh. It runs the same worker, which is sent and never installed."""

import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tidl_regress.backends import worker
from tidl_regress.backends.base import Run
from tidl_regress.backends.sandbox import START_SECONDS, Connection, Ending, Silent, read_ending
from tidl_regress.errors import BoardLost, BrokenInstall, UserError
from tidl_regress.outcome import Outcome

CHECK_SECONDS = 60

# On the command line they outrank the user's config.
SSH_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "ControlPath=none",  # a shared connection may have been opened without the check
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "RemoteCommand=none",
    "ConnectTimeout=20",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
)
# All that the board's shell ever sees. The worker's source, and then everything else, comes on its input.
REMOTE_COMMAND = "python3 -B -u -c 'import json; exec(json.loads(input()))'"
# ssh puts user and host into the shell command of a ProxyCommand.
_DESTINATION = re.compile(r"(ssh://)?(\w[\w.-]*@)?[\w:\[][\w.:%\]-]*", re.ASCII)


@dataclass(frozen=True)
class BoardInference:
    """One inference on the board."""

    request: Mapping[str, Any]
    files: Mapping[str, str]
    result: str
    """The file that it writes its outputs to."""
    read: Callable[[Ending, Path], Run]
    """Makes sense of how it ended, and of the folder with the files that came back."""

    @property
    def wanted(self) -> tuple[str, ...]:
        name = self.request["name"]
        return self.result, f"{name}.log", f"{name}.json", worker.REMOTE_LOG

    def message(self, timeout: float) -> dict[str, Any]:
        return {"request": {**self.request, "timeout": timeout}, "files": self.files, "wanted": self.wanted}


class Board:
    """Each job runs straight after a health check, under one lock, so none is blamed for what it found."""

    def __init__(self, destination: str, timeout: float) -> None:
        if not _DESTINATION.fullmatch(destination):
            raise UserError(
                "--board takes USER@HOST, ssh://USER@HOST:PORT or a host of your ssh config, "
                f"not {destination!r}."
            )
        self._destination, self._timeout = destination, timeout
        self._worker: Connection | None = None
        self._given_up: str | None = None

    def admit(self, check: BoardInference) -> None:
        """`check` is the health check from now on. Raises BrokenInstall unless the board passes it."""
        self._check = check
        try:
            self._send(None)
            failure = self._health()
        except Silent as said:
            raise BrokenInstall(
                f"Cannot use the board {self._destination}: {str(said).rstrip('.')}. "
                f"`ssh {self._destination}` must log in without a question, "
                "and the board's python3 must have onnxruntime."
            ) from None
        if failure:
            raise BrokenInstall(
                f"A known-good model fails on the board {self._destination}: {failure}. "
                "Check that its SoC and firmware fit these tools, or reboot it."
            )

    def connect(self) -> None:
        """Raises BoardLost if the board is wedged or out of reach."""
        if not self._given_up:
            try:
                self._connection()
            except Silent as said:
                self._given_up = f"the board is out of reach: {said}"
        if self._given_up:
            raise BoardLost(self._given_up)

    def run(self, job: BoardInference, folder: Path) -> Run:
        """Raises BoardLost where the board, and not the job, is what failed."""
        try:
            self._send(job)
            self._expect_health()
            if self._given_up:
                raise BoardLost(self._given_up)
            ending, run = self._receive(job, folder)
        except Silent as said:
            raise BoardLost(f"the connection to the board was lost: {said}") from None
        if not ending.timed_out:
            return run
        try:
            self._expect_health()
            after = "failed" if self._given_up else "passed"
        except Silent:
            after = "went silent during"
        return replace(run, notes=(*run.notes, f"after this hang the board {after} its health check"))

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _connection(self) -> Connection:
        if not (self._worker and self._worker.is_open):
            self.close()
            options = [f"-o{option}" for option in SSH_OPTIONS]
            self._worker = Connection(["ssh", "-T", *options, "--", self._destination, REMOTE_COMMAND])
            self._worker.send(Path(worker.__file__).read_text("utf-8"))
            self._worker.receive(START_SECONDS)
        return self._worker

    def _send(self, job: BoardInference | None) -> None:
        check = self._check.message(min(self._timeout, CHECK_SECONDS))
        self._connection().send({"check": check, "job": job and job.message(self._timeout)})

    def _receive(self, inference: BoardInference, folder: Path) -> tuple[Ending, Run]:
        assert self._worker
        reply = self._worker.receive(self._timeout + START_SECONDS)
        files = {name: reply["files"][name] for name in inference.wanted if name in reply["files"]}
        worker.unpack(str(folder), files)
        ending = read_ending(inference.request, reply["ending"], folder)
        run, remote = inference.read(ending, folder), folder / worker.REMOTE_LOG
        if remote.exists():
            return ending, replace(run, log=run.log + remote.read_text("utf-8", "replace"))
        note = "the board has no vx_app_arm_remote_log.out, so the log lacks the C7x's messages"
        return ending, replace(run, notes=(*run.notes, note))

    def _health(self) -> Outcome | None:
        with tempfile.TemporaryDirectory() as folder:
            return self._receive(self._check, Path(folder))[1].failure

    def _expect_health(self) -> None:
        if failure := self._health():
            self._given_up = f"the board is wedged, and needs a reboot: a known-good model ends in {failure}"
            self.close()  # which also ends the job, if the worker went on to it
