"""How many networks `fix` gets wholly offloaded, by prediction, and how fast; beside TI's model optimiser.

FOLDER holds the networks, as .onnx files with fixed input shapes. `--peer` is a Python that can import
TI's `tidl_onnx_model_optimizer`, which is run after onnxsim and knows no target.
Times are the CPU time of whole programs. The peer runs once for a network; `fix` has the mean of its targets.
"""

import argparse
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, absolute, count, main, ratio
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.errors import UserError
from tidl_regress.scan import scan

TARGETS = (("9.2", "TDA4VL"), ("10.1", "AM62A"), ("11_02_04_00", "AM68A"))
PEER = """import sys, tidl_onnx_model_optimizer as ti
ti.optimize(*sys.argv[1:], simplify_mode="pre", simplify_kwargs={})"""


def figures(folder: Path, peer: Path | None) -> Iterator[Figure]:
    catalog, networks, result = load_catalog(), sorted(folder.glob("*.onnx")), Path("result.onnx")
    whole = dict.fromkeys(("as it is", "fix", "peer"), 0)
    timed: dict[str, list[dict[str, float]]] = {"all networks": [], "those that the peer finishes": []}
    for path in networks:
        own, spent = [], 0.0
        for sdk, soc in TARGETS:
            fix = ["-m", "tidl_regress", "fix", path, "-o", result, "--sdk", sdk, "--soc", soc, "--no-run"]
            spent += _cpu_seconds([sys.executable, *fix], result) / len(TARGETS)
            own.append(_answer(result, sdk, soc, catalog))
        answers = {"as it is": [_answer(path, *target, catalog) for target in TARGETS], "fix": own}
        times = {"fix": spent}
        if peer:
            times["peer"] = _cpu_seconds([peer, "-c", PEER, path, result], result)
            answers["peer"] = [_answer(result, *target, catalog) for target in TARGETS]
            timed["all networks"].append(times)
            timed["those that the peer finishes"] += [times] * result.exists()
        for who, found in answers.items():
            whole[who] += found.count("whole")
            seconds = f"  {times[who]:.1f} s" if who in times else ""
            yield Figure(f"{path.stem}, {who}", f"{', '.join(found)}{seconds}")
    pairs = len(networks) * len(TARGETS)
    yield Figure("wholly offloaded as they are", f"{whole['as it is']} of {pairs}")
    yield count("wholly offloaded after fix", whole["fix"], pairs, at_least=0.9)
    if peer:
        yield Figure("wholly offloaded after the peer", f"{whole['peer']} of {pairs}")
        yield from (_time(which, rows) for which, rows in timed.items() if rows)


def _time(which: str, rows: list[dict[str, float]]) -> Figure:
    own, peer = (sum(row[who] for row in rows) for who in ("fix", "peer"))
    return ratio(f"{which} ({len(rows)}): {own:.0f} s to {peer:.0f} s", own / peer, "the peer", at_most=0.5)


def _answer(path: Path, sdk: str, soc: str, catalog: Catalog) -> str:
    try:
        found = scan(path, sdk, soc, catalog=catalog)
    except UserError:
        return "no valid file"
    placement = found.prediction.placement
    if found.refusal or found.compile_errors:
        return "does not compile"
    counts = len(placement.arm), len(placement.subgraphs)
    return "whole" if counts == (0, 1) else "{} on Arm/{} subgraphs".format(*counts)


def _cpu_seconds(command: list[str | Path], result: Path) -> float:
    result.unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=absolute, metavar="PYTHON", help="Has TI's optimiser")


if __name__ == "__main__":
    main(figures, folder_with=[], options=_options)
