"""Runs real networks on TIDL: as they are in float, beside what `scan` says; and after `fix`.

FOLDER holds each network as NAME.onnx, with fixed input shapes, and its real frames as NAME.npz.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import real_tools
from benchmarks.figures import Figure, count, main
from tidl_regress.backends.tidl.installs import Install, Registry
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.catalog.header import Symptom
from tidl_regress.scan import Level, Scan, fix, scan
from tidl_regress.scan.confirmation import RunRequest, confirm
from tidl_regress.scan.result import Confirmation
from tidl_regress.targets import Target, find_target

Trial = tuple[str, bool, str]
"""What was asked, whether it held, and what was seen."""


def figures(folder: Path, **tools: object) -> Iterator[Figure]:
    target, catalog = registered(**tools), load_catalog()
    held: dict[str, list[bool]] = {}
    for path in sorted(folder.glob("*.onnx")):
        for what, is_true, seen in trials(path, target, catalog):
            held.setdefault(what, []).append(is_true)
            yield Figure(f"{path.stem}: {what}", f"{'yes' if is_true else 'NO'}  {seen}")
    yield from (count(what, sum(answers), len(answers)) for what, answers in held.items())


def trials(path: Path, target: Target, catalog: Catalog) -> Iterator[Trial]:
    names, inputs = (target.release.id, target.soc.name), path.with_suffix(".npz")
    found = scan(path, *names, options={"tensor_bits": 32}, catalog=catalog)
    run = _ran(confirm(found, RunRequest(inputs)))
    expected, kind = _expected_failures(found), str(run.outcome and run.outcome.kind)
    yield "scan foretells the float run", bool(expected) != run.is_right, str(run.outcome)
    if not run.is_right:
        yield "scan names the symptom", kind in expected, ", ".join(sorted(expected))
    for bits in (32, 16):
        result = fix(
            path, "fixed.onnx", *names, options={"tensor_bits": bits}, inputs=inputs, catalog=catalog
        )
        run = _ran(result.rerun or result.run)
        added = run.predicted.config.options.tidl.items() - result.after.config.options.tidl.items()
        yield f"right after fix at {bits} bits", run.is_right, f"{run.outcome} {dict(added) or ''}"
        placed, predicted = run.outcome and run.outcome.placement, run.predicted.prediction.placement
        is_same = bool(
            placed and {*map(frozenset, placed.subgraphs)} == {*map(frozenset, predicted.subgraphs)}
        )
        counts = f"{len(predicted.arm)} on Arm/{len(predicted.subgraphs)} subgraphs"
        yield f"placed as predicted at {bits} bits", is_same, counts


def _expected_failures(found: Scan) -> set[str]:
    symptoms = {each.symptom for each in found.findings if each.level is Level.LIKELY}
    if found.refusal or found.compile_errors:
        symptoms.add(Symptom.COMPILE_ERROR)
    return set(map(str, symptoms - {Symptom.FALLBACK}))


def _ran(run: Confirmation | None) -> Confirmation:
    if not (run and run.outcome):
        raise SystemExit(f"The tools could not run it: {run and ' '.join(run.notes)}")
    return run


def registered(sdk: str, soc: str, tools: Path, tools_python: Path, no_planner: bool) -> Target:
    """Sets the tools up in the benchmark's own home."""
    target = find_target(sdk, soc)
    install = Install(
        release=target.release.id,
        soc=target.soc.name,
        tools=tools,
        python=tools_python,
        no_planner=no_planner,
    )
    with Registry.editing() as installs:
        installs[install.key] = install
    return target


if __name__ == "__main__":
    main(figures, folder_with=[], options=real_tools.add_options)
