"""Runs the first batches of the sweep on real tools in three ways by turns, each with an empty cache.

One compile each; in packs with no record, as on a new machine; and in packs with the first way as the record.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from benchmarks.figures import Figure, absolute, count, main
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.catalog import load_catalog
from tidl_regress.harness.runner import Runner
from tidl_regress.outcome import Flow, Outcome
from tidl_regress.results.changes import Change, classify
from tidl_regress.sweep.causes import KnownCauses
from tidl_regress.sweep.packs import HEALTHY, Observed
from tidl_regress.sweep.pinned import Pinned, choose_models
from tidl_regress.sweep.trials import Batch, Sweep
from tidl_regress.targets import select_targets

SPEED_UP, AGREEMENT, TIMEOUT = 6, 0.995, 30
ALONE, FIRST, AGAIN = WAYS = "alone", "packed, no record", "packed, with a record"


@dataclass
class SweepWithRecord(Sweep):
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def recorded(self, model_id: str, *_: object) -> tuple[str, Outcome | None]:
        return "", self.outcomes.get(model_id)


def figures(
    folder: Path, python: Path, sdk: str, soc: str, no_planner: bool, models: int
) -> Iterator[Figure]:
    selection = select_targets([sdk], [soc])
    (target,) = selection.targets
    install = Install(release=sdk, soc=soc, tools=folder, python=python, no_planner=no_planner)
    backend, sweep = (
        TidlBackend({target: install}, TIMEOUT),
        SweepWithRecord(choose_models(), KnownCauses(load_catalog())),
    )
    runners = {way: Runner(backend, store=Path(way)) for way in WAYS}
    seen: dict[str, dict[str, Observed]] = {way: {} for way in WAYS}
    seconds = Counter[str]()

    def run(way: str, batch: Batch, members: Sequence[Pinned]) -> None:
        runners[way].tools(target)
        began = time.perf_counter()
        found = Batch(sweep, batch.name, members).observed(runners[way], target)
        seconds[way] += time.perf_counter() - began
        seen[way] |= {name: each for name, each in found.items() if isinstance(each, Observed)}

    with runners[ALONE]:
        for batch, _ in groupby(sweep.trials(backend, selection, [Flow.ONNXRT]), lambda trial: trial.batch):
            if len(seen[ALONE]) >= models:
                break
            run(FIRST, batch, batch.models)
            for model in batch.models:
                run(ALONE, batch, [model])
            sweep.outcomes = {name: each.outcome for name, each in seen[ALONE].items()}
            run(AGAIN, batch, batch.models)

    failing = {name for name, each in seen[ALONE].items() if each.outcome.kind not in HEALTHY}
    yield Figure("Models, and those that fail alone", f"{len(seen[ALONE]):,}, {len(failing):,}")
    for way in WAYS:
        yield Figure(way, f"{seconds[way]:.0f} s, {len([*Path(way).glob('*/')]):,} compiles")
        if way != ALONE:
            speed_up = seconds[ALONE] / seconds[way]
            yield Figure("  speed-up", f"{speed_up:.1f} x", f"at least {SPEED_UP}", speed_up >= SPEED_UP)
            yield from agreement(seen[ALONE], seen[way], failing)


def agreement(
    alone: Mapping[str, Observed], packed: Mapping[str, Observed], failing: Set[str]
) -> Iterator[Figure]:
    changes = {name: classify(each.outcome, packed[name].outcome) for name, each in alone.items()}
    others = {name: words for name, (change, words) in changes.items() if change is not Change.SAME}
    yield Figure("  results taken from a pack", sum(each.packed for each in packed.values()))
    yield Figure("  failures that a pack hid", sum(packed[name].outcome.kind in HEALTHY for name in failing))
    yield count("  the same outcome as alone", len(alone) - len(others), len(alone), at_least=AGREEMENT)
    for name, words in others.items():
        yield Figure(f"    {name}", words)


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", type=absolute, required=True, help="The Python with TI's wheel")
    parser.add_argument("--sdk", default="11_02_04_00")
    parser.add_argument("--soc", default="am68a")
    parser.add_argument("--no-planner", action="store_true", help="The tools are a source build")
    parser.add_argument("--models", type=int, default=300, help="At least so many")


if __name__ == "__main__":
    main(figures, folder_with=["libvx_tidl_rt.so"], options=options)
