"""The options of the benchmarks that need TIDL, and a runner for the tools that they name."""

import argparse
from pathlib import Path

from benchmarks.figures import absolute
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.harness.runner import Runner
from tidl_regress.targets import Target, find_target


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tools", type=absolute, required=True, help="The tidl_tools folder")
    parser.add_argument("--tools-python", type=absolute, required=True)
    parser.add_argument("--sdk", default="11_02_04_00")
    parser.add_argument("--soc", default="am68a")
    parser.add_argument("--no-planner", action="store_true", help="The tools are a source build")


def open_tools(
    tools: Path, tools_python: Path, sdk: str, soc: str, no_planner: bool
) -> tuple[Runner, Target]:
    target = find_target(sdk, soc)
    install = Install(
        release=target.release.id, soc=soc, tools=tools, python=tools_python, no_planner=no_planner
    )
    return Runner(TidlBackend({target: install}, timeout=600)), target
