"""Runs inside a release's own environment: Python 3.6 syntax, and no import but numpy and onnxruntime.

It imports the runtime once and then serves requests, one JSON line each. Every request is run by a forked
child in a process group of its own, since TI's libraries keep their state in globals and may take the
process down. When standard input closes, for whatever reason, the running group is killed.

On a board it arrives through ssh, and each request brings its files along: see `visit`.
"""

import base64
import contextlib
import fcntl
import gc
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import tty
from typing import Any

REPLY_MARK = "@worker "
TIDL = "TIDLExecutionProvider"
REMOTE_LOG = "remote.log"
BOARD_PROGRAMS = ("/opt/tidl_test", "/opt/vision_apps", "/opt")
GRACE_SECONDS = 5

# numpy reads an array's header with `ast`, which is not thread-safe in early Python 3.11 (gh-106905).
_READING = threading.Lock()


class Abandoned(Exception):
    """The harness went away."""


def save_frames(path: str, frames: Any) -> None:
    """Tensor names go in a list of their own, because any text is a name and not any text is an npz key."""
    import numpy

    names = json.dumps([list(frame) for frame in frames])
    with open(path, "wb") as file:
        numpy.savez(file, *(data for frame in frames for data in frame.values()), names=names)


def load_frames(path: str) -> Any:
    import numpy

    with _READING, numpy.load(path) as stored:
        arrays = (stored["arr_%d" % index] for index in range(len(stored.files) - 1))
        return [{name: next(arrays) for name in names} for names in json.loads(str(stored["names"]))]


def report(request: Any, **progress: Any) -> None:
    """Say how far the stage got. This is on disk before teardown, which may crash."""
    path = request["name"] + ".json"
    with open(path + ".partial", "w") as file:
        json.dump(progress, file)
    os.replace(path + ".partial", path)


def run_session(request: Any) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    if not request["optimiser"]:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    provider, loaded = request.get("provider"), False
    try:
        session = onnxruntime.InferenceSession(
            "model.onnx",
            sess_options=options,
            providers=[provider, "CPUExecutionProvider"] if provider else ["CPUExecutionProvider"],
            provider_options=[request["options"], {}] if provider else [{}],
        )
        session.disable_fallback()
        # When a provider fails to start, the constructor quietly tries again on the CPU.
        if provider and TIDL not in session.get_providers():
            raise RuntimeError(provider + " did not start, and ONNX Runtime fell back to the CPU")
        loaded = True
        report(request, loaded=True)
        names = [output.name for output in session.get_outputs()]
        outputs = [dict(zip(names, session.run(None, frame))) for frame in load_frames("inputs.npz")]
        if request["keep_outputs"]:
            save_frames("outputs.npz", outputs)
    except Exception as error:
        traceback.print_exc()
        report(request, loaded=loaded, error=str(error) or type(error).__name__)
    else:
        report(request, loaded=True, done=True)


@contextlib.contextmanager
def logged_through_terminal(path: str) -> Any:
    """Where a C program should print. Into a file it would buffer, and a crash would lose its last words."""
    master, terminal = os.openpty()
    tty.setraw(terminal)
    with open(path, "ab") as log:
        copier = subprocess.Popen(["cat"], stdin=master, stdout=log, stderr=subprocess.DEVNULL)
    os.close(master)
    try:
        yield terminal
    finally:
        os.close(terminal)
        with contextlib.suppress(subprocess.TimeoutExpired):
            copier.wait(GRACE_SECONDS)
        copier.kill()


def be_the_child(request: Any, log: int, inherited: Any) -> None:
    status = 1
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in inherited:
            os.close(descriptor)
        os.chdir(request["folder"])
        os.environ.update(request.get("environment", {}), TMPDIR=request["folder"])
        for source, stream in ((os.open(os.devnull, os.O_RDONLY), 0), (log, 1), (log, 2)):
            os.dup2(source, stream)
        if "command" in request:
            os.execv(request["command"][0], request["command"])
        run_session(request)
        gc.collect(1)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def ends_within(seconds: float, child: int, wakeup: int, lifelines: Any = ()) -> bool:
    deadline = time.monotonic() + seconds
    # Not reaped yet, so that its id cannot go to a stranger before the group is killed.
    while os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        ready = select.select([wakeup, *lifelines], [], [], max(0, deadline - time.monotonic()))[0]
        if not ready:
            return False
        if ready != [wakeup]:
            raise Abandoned
        os.read(wakeup, 4096)
    return True


def supervise(request: Any, wakeup: int, private: Any) -> Any:
    """Run one request to its end or its timeout. `private` are the descriptors that it must not inherit."""
    start, path = time.monotonic(), os.path.join(request["folder"], request["name"] + ".log")
    with contextlib.ExitStack() as stack:
        if "command" in request:
            log = stack.enter_context(logged_through_terminal(path))
        else:
            log = stack.enter_context(open(path, "ab")).fileno()
        child = os.fork()
        if child == 0:
            be_the_child(request, log, private)
        try:
            ended = ends_within(request["timeout"], child, wakeup, [0])
        except Abandoned:
            stack.callback(shutil.rmtree, request["folder"], ignore_errors=True)
            raise
        finally:
            seconds = time.monotonic() - start
            for kill in (os.kill, os.killpg):
                with contextlib.suppress(ProcessLookupError):
                    kill(child, signal.SIGKILL)
            # A process that is stuck in a driver outlives even SIGKILL.
            died = ends_within(GRACE_SECONDS, child, wakeup)
            status = os.waitpid(child, 0)[1] if died else signal.SIGKILL
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return {"status": code, "timed_out": not ended, "seconds": seconds}


def pack(folder: str, names: Any) -> Any:
    """Those of the files that exist, fit for JSON."""
    packed = {}
    for name in names:
        with contextlib.suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
            packed[name] = base64.b64encode(file.read()).decode()
    return packed


def unpack(folder: str, packed: Any) -> None:
    for name, content in packed.items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(base64.b64decode(content))


def board_program(*names: str) -> Any:
    path = os.pathsep.join([*os.get_exec_path(), *BOARD_PROGRAMS])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


@contextlib.contextmanager
def remote_logger(path: str) -> Any:
    """The C7x's messages can be had only while this program runs."""
    program = board_program("vx_app_arm_remote_log.out")
    with contextlib.ExitStack() as stack:
        if program:
            log = stack.enter_context(logged_through_terminal(path))
            logger = subprocess.Popen([program], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            stack.enter_context(logger)
            stack.callback(logger.kill)
            stack.callback(time.sleep, 0.05)  # it polls
        yield


def run_inference(inference: Any, home: str, wakeup: int, private: Any) -> Any:
    """A request that brings its files, and takes its results away."""
    with tempfile.TemporaryDirectory(prefix="tidl-regress-", dir=home) as folder:
        unpack(folder, inference["files"])
        request = dict(inference["request"], folder=folder)
        if "programs" in request:
            names = request["programs"]
            request["command"] = [board_program(*names) or names[0], *request["command"][1:]]
        with remote_logger(os.path.join(folder, REMOTE_LOG)):
            ending = supervise(request, wakeup, private)
        return {"ending": ending, "files": pack(folder, inference["wanted"])}


def visit(request: Any, replies: Any, wakeup: int, private: Any) -> None:
    """With the board to itself: the health check, the job, and after a hang the health check again."""
    home = os.environ.get("TMPDIR") or "/tmp"
    # A lock on the folder itself leaves no file, and holds for every user, machine and name of the board.
    lock = os.open(home, os.O_RDONLY)
    try:
        while not try_lock(lock):
            replies.write("waiting\n")
            if select.select([0], [], [], 0.05)[0]:
                raise Abandoned

        def hangs(inference: Any) -> Any:
            reply = run_inference(inference, home, wakeup, (lock, *private))
            answer(replies, reply)
            return reply["ending"]["timed_out"]

        if not hangs(request["check"]) and request["job"] and hangs(request["job"]):
            hangs(request["check"])
    finally:
        os.close(lock)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def answer(replies: Any, reply: Any) -> None:
    replies.write(REPLY_MARK + json.dumps(reply) + "\n")


def serve() -> None:
    # What a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "w", 1)
    os.dup2(2, 1)
    # Threads do not survive a fork, so numpy must start none. Telemetry would write under the home folder.
    os.environ.update(OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")
    import numpy  # noqa: F401 - imported once here, for every child
    import onnxruntime

    wakeups = os.pipe()
    os.set_blocking(wakeups[1], False)
    signal.set_wakeup_fd(wakeups[1])
    signal.signal(signal.SIGCHLD, lambda *_: None)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    greeting = {
        "runtime": onnxruntime.__version__,
        "providers": onnxruntime.get_available_providers(),
        "package": os.path.dirname(onnxruntime.__file__),
    }
    answer(replies, greeting)
    private = (replies.fileno(), *wakeups)
    with contextlib.suppress(Abandoned):
        for request in map(json.loads, sys.stdin):
            if "check" in request:
                visit(request, replies, wakeups[0], private)
            else:
                answer(replies, supervise(request, wakeups[0], private))


if __name__ == "__main__":
    serve()
