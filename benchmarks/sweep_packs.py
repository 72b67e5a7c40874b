"""Runs the first batches of the sweep on real tools twice: in packs, and with one compile each.

The two take turns, a batch at a time, each with an empty cache. Neither has a recorded sweep to go by.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from benchmarks.figures import Figure, absolute, count, main
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.catalog import load_catalog
from tidl_regress.harness.runner import Runner
from tidl_regress.outcome import Flow
from tidl_regress.results.changes import Change, classify
from tidl_regress.sweep.causes import KnownCauses
from tidl_regress.sweep.packs import HEALTHY, Observed
from tidl_regress.sweep.pinned import choose_models
from tidl_regress.sweep.trials import Batch, Sweep
from tidl_regress.targets import select_targets

SPEED_UP, AGREEMENT, TIMEOUT = 6, 0.995, 15


class Unrecorded(Sweep):
    def record(self, *_: object) -> None:
        return None


def figures(
    folder: Path, python: Path, sdk: str, soc: str, no_planner: bool, models: int
) -> Iterator[Figure]:
    selection = select_targets([sdk], [soc])
    (target,) = selection.targets
    install = Install(release=sdk, soc=soc, tools=folder, python=python, no_planner=no_planner)
    backend, sweep = (
        TidlBackend({target: install}, TIMEOUT),
        Unrecorded(choose_models(), KnownCauses(load_catalog())),
    )
    seen: dict[str, dict[str, Observed | str]] = {"packed": {}, "alone": {}}
    seconds = Counter[str]()
    with Runner(backend, store=Path("packed")) as packed, Runner(backend, store=Path("alone")) as alone:
        packed.tools(target), alone.tools(target)
        for batch, _ in groupby(sweep.trials(backend, selection, [Flow.ONNXRT]), lambda trial: trial.batch):
            if len(seen["alone"]) >= models:
                break
            singles: list[Batch] = [replace(batch, models=[model], _observed={}) for model in batch.models]
            for way, runner, batches in ("packed", packed, [batch]), ("alone", alone, singles):
                began = time.perf_counter()
                for each in batches:
                    seen[way] |= each.observed(runner, target)
                seconds[way] += time.perf_counter() - began
    pairs = {
        name: (one, seen["packed"][name]) for name, one in seen["alone"].items() if isinstance(one, Observed)
    }
    changes = {name: classify(one.outcome, other.outcome) for name, (one, other) in pairs.items()}
    for name, (change, words) in changes.items():
        if change is not Change.SAME:
            print(f"{name}: alone -> packed: {words}")
    failing = [other for one, other in pairs.values() if one.outcome.kind not in HEALTHY]
    speed_up = seconds["alone"] / seconds["packed"]
    for way in seen:
        compiles = len([*Path(way).glob("*/")])
        yield Figure(f"{len(pairs)} models, {way}", f"{seconds[way]:.0f} s, {compiles} compiles")
    yield Figure("models that fail alone", len(failing))
    yield Figure("of those, passed in a pack", sum(each.outcome.kind in HEALTHY for each in failing))
    yield Figure("results taken from a pack", sum(other.packed for _, other in pairs.values()))
    yield Figure("speed-up", f"{speed_up:.1f} x", f"at least {SPEED_UP}", speed_up >= SPEED_UP)
    agreeing = sum(change is Change.SAME for change, _ in changes.values())
    yield count("the same outcome", agreeing, len(pairs), at_least=AGREEMENT)


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", type=absolute, required=True, help="The Python with TI's wheel")
    parser.add_argument("--sdk", default="11_02_04_00")
    parser.add_argument("--soc", default="am68a")
    parser.add_argument("--no-planner", action="store_true", help="The tools are a source build")
    parser.add_argument("--models", type=int, default=300, help="At least so many")


if __name__ == "__main__":
    main(figures, folder_with=["libvx_tidl_rt.so"], options=options)
