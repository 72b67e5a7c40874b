"""The harness's side of worker.py: a supervised process for each stage, in a private scratch folder."""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from tidl_regress.backends import worker
from tidl_regress.compare import Frames
from tidl_regress.errors import BrokenInstall
from tidl_regress.outcome import Kind, Outcome, Stage

START_SECONDS = 120
# Where the tools were built and run is no part of an outcome, which may be stored and published.
_FOLDERS = re.compile(r"(?<![\w.])/(?:[\w.+-]+/)+(?=[\w-]+\.(?:c|cc|cpp|h)\b)|/tmp/tidl_\w+/")


@dataclass(frozen=True)
class Ending:
    """How one stage's process ended."""

    name: str
    status: int
    """Negative for a signal."""
    timed_out: bool
    seconds: float
    log: str
    loaded: bool = False
    done: bool = False
    error: str | None = None

    def failure(self, stage: Stage) -> Outcome | None:
        """None if its work was done, whatever came after."""
        if self.done:
            return None
        if self.error is None and (self.timed_out or self.status < 0):
            return Outcome(Kind.HANG if self.timed_out else Kind.CRASH, stage, self.how)
        return error_at(stage, self.error or self.how)

    @property
    def how(self) -> str:
        if self.timed_out:
            return f"no end after {self.seconds:.0f} s"
        return str(signal.strsignal(-self.status)) if self.status < 0 else f"exit status {self.status}"

    @property
    def notes(self) -> tuple[str, ...]:
        at_teardown = self.status != 0 and (self.done or self.error is not None)
        return (f"{self.name} failed at teardown, after its work: {self.how}",) if at_teardown else ()

    @property
    def whole_log(self) -> str:
        """With the last word that a shell would add, which signatures such as `Segmentation fault` need."""
        return f"{self.log}\n[tidl-regress] {self.name} ended: {self.how}\n"


def error_at(stage: Stage, message: str) -> Outcome:
    kind = Kind.COMPILE_ERROR if stage is Stage.COMPILE else Kind.RUNTIME_ERROR
    line = _FOLDERS.sub("", " ".join(message.split()))
    # ONNX Runtime puts the point of a long message at its end.
    return Outcome(kind, stage, line if len(line) <= 300 else f"{line[:100]} ... {line[-190:]}")


class Silent(Exception):
    """The worker ended, or gave no answer in time. The message is its last complaint."""


class Connection:
    """A running worker, wherever it is: requests go in, and replies come out."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the worker
        self._unread = bytearray()
        try:
            # A session of its own keeps Ctrl-C from reaching it before it can clean up.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            self._complaints.close()
            raise BrokenInstall(f"Cannot start {command[0]}: {error.strerror}.") from None

    @property
    def is_open(self) -> bool:
        return self._process.poll() is None

    def send(self, request: object) -> None:
        assert self._process.stdin
        with self._closed_on_error(), contextlib.suppress(BrokenPipeError):  # receive then says why
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout: float) -> Any:
        """`timeout` is the longest silence."""
        with self._closed_on_error():
            while line := self._line(timeout):
                _, mark, reply = line.partition(worker.REPLY_MARK.encode())
                if mark:
                    return json.loads(reply)
            self._complaints.seek(0)
            said = self._complaints.read().decode(errors="replace").strip().splitlines()
            raise Silent(said[-1] if said else "no answer")

    def close(self) -> None:
        """Closing its input makes the worker kill what it runs, and go."""
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._process.stdout.close()
        self._complaints.close()

    @contextlib.contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _line(self, timeout: float) -> bytes:
        assert self._process.stdout
        replies, searched = self._process.stdout.fileno(), 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if not (select.select([replies], [], [], timeout)[0] and (more := os.read(replies, 1 << 20))):
                return b""
            self._unread += more
        line = bytes(self._unread[: end + 1])
        del self._unread[: end + 1]
        return line


class Sandbox:
    """A worker on this machine. It imports its runtime once, and forks for each stage."""

    def __init__(self, python: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        self._command = [*python, "-u", worker.__file__]
        self._environment = {**os.environ, **(environment or {})}
        self._start()

    def run(self, name: str, folder: Path, timeout: float, **request: Any) -> Ending:
        """Run a session on the folder's model or, given `command`, a program."""
        if not self._worker.is_open:
            self._worker.close()
            self._start()
        request |= {"name": name, "folder": str(folder), "timeout": timeout}
        self._worker.send(request)
        return read_ending(request, self._receive(timeout + START_SECONDS), folder)

    def close(self) -> None:
        self._worker.close()

    def _start(self) -> None:
        self._worker = Connection(self._command, self._environment)
        greeting = self._receive(START_SECONDS)
        self.runtime: str = greeting["runtime"]
        self.providers: list[str] = greeting["providers"]
        self.package = Path(greeting["package"])

    def _receive(self, timeout: float) -> Any:
        try:
            return self._worker.receive(timeout)
        except Silent as last_words:
            cause = f"{self._command[0]} cannot run ONNX Runtime: {last_words}"
            raise BrokenInstall(cause, said=str(last_words)) from None


def read_ending(request: Mapping[str, Any], reply: Mapping[str, Any], folder: Path) -> Ending:
    name = request["name"]
    progress = folder / f"{name}.json"
    reached = json.loads(progress.read_bytes()) if progress.exists() else {}
    if "command" in request:
        reached["done"] = reply["status"] == 0
    return Ending(name, log=(folder / f"{name}.log").read_text("utf-8", "replace"), **reply, **reached)


@contextlib.contextmanager
def scratch(model: onnx.ModelProto, inputs: Frames, keep: Path) -> Iterator[Path]:
    """A private folder that holds the model and its inputs, and is moved to `keep` afterwards.

    It is under /tmp whatever TMPDIR says: TI's tools put paths unquoted into short buffers and a shell.
    """
    folder = Path(tempfile.mkdtemp(prefix="tidl_", dir="/tmp"))
    try:
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        worker.save_frames(str(folder / "inputs.npz"), inputs)
        yield folder
        try:
            shutil.move(folder, keep)
        except shutil.Error as error:  # it lists every file, and on a full disk each has the same cause
            raise OSError(f"The run cannot be kept: {error.args[0][0][2]}") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def read_outputs(folder: Path) -> Frames:
    frames: Frames = worker.load_frames(str(folder / "outputs.npz"))
    return frames
