"""A stand-in for an install of TI's tools. The test tells it how to misbehave; it never sees a case."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from tidl_regress.backends.tidl.installs import Install
from tidl_regress.targets import find_release, release_id

LAUNCHER = Path(__file__).with_name("launcher.py")
OTHER_FILES = ("tidl_model_import_onnx.so", "libtidl_onnxrt_EP.so", "libvx_tidl_rt.so", "device_config.cfg")
PROGRAMS = ("tidl_model_import.out", "PC_dsp_test_dl_algo.out")


def script(path, command):
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)


def launch(*arguments):
    return f"exec {shlex.join([sys.executable, '-u', str(LAUNCHER), *arguments])}"


def fault(does, op="ConvTranspose", stage=None, **above):
    """Misbehave on models with a node of type `op` whose attributes exceed `above`, such as group=1.

    `stage` is compile, host, trace or board. Without one it is all of them, and host includes trace.
    """
    return {"does": does, "op": op, "stage": stage, "above": above}


@dataclass
class Double:
    folder: Path
    release: str = "09_02_09_00"
    soc: str = "am68a"
    runtime: str | None = None
    planner: str | None = "works"
    """Or `placeholder`, which makes no plan; `fails`; or None, as in a build of TI's published source."""

    def __post_init__(self):
        self.tools, self.python = self.folder / "tidl_tools", self.folder / "python"
        self.tools.mkdir(parents=True)
        for name in OTHER_FILES:
            (self.tools / name).write_text("# a test double\n")
        if self.planner:
            script(self.tools / "ti_cnnperfsim.out", f"# {self.planner}")
        for name in PROGRAMS:
            script(self.tools / name, f'{launch(name)} "$@"')
        # Called as `python -u worker.py`.
        script(self.python, f'{launch()} "$2"')
        self.misbehave()

    def misbehave(self, *faults, compile_seconds=0):
        """Stored in a .cfg file, so that it changes the tools' fingerprint as a new build would."""
        settings = {
            "release": release_id(self.release),
            "soc": self.soc,
            "runtime": self.runtime or find_release(self.release).runtime,
            "compile_seconds": compile_seconds,
            "faults": faults,
        }
        (self.tools / "double.cfg").write_text(json.dumps(settings))
        return self

    @property
    def install(self):
        """Declared as what it is."""
        no_planner = self.planner != "works"
        return Install(
            release=self.release, soc=self.soc, tools=self.tools, python=self.python, no_planner=no_planner
        )

    @property
    def sessions(self):
        """What each compile and each host emulation was given, in order."""
        return self.noted("compile", "host")

    def noted(self, *stages):
        path = self.tools / "sessions.jsonl"
        sessions = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [session for session in sessions if session["stage"] in stages]

    @property
    def hung_processes(self):
        path = self.tools / "hung.pids"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []
