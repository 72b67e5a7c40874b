"""How well the error measure and the predicted healthy error agree with runs on a build of TI's source.

The models with even numbers were used to shape both. Those with odd numbers were held out.
"""

import json
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks.figures import Figure, absolute, count, main
from tidl_regress.backends.base import Run
from tidl_regress.backends.embedded import fixed_point_outputs
from tidl_regress.compare import Array, Frames, compare
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Kind, Placement
from tidl_regress.targets import find_target

TARGET = find_target("11_02_04_00", "am68a")
NEAR = 3
"""A predicted error is right within this factor."""


def first_measure(seen: Array, reference: Array) -> float:
    """The rows' errors are in it: the worst slice's mean square error, over the whole output's variance."""
    seen, reference = seen.astype(np.float64), reference.astype(np.float64)
    spread = reference.var() if np.ptp(reference) else np.square(reference).mean() or 1
    errors = np.square(seen - reference)[None] / spread
    return max(
        np.moveaxis(errors, at, 0).reshape(size, -1).mean(1).max() for at, size in enumerate(errors.shape)
    )


def is_near(predicted: float, real: float) -> bool:
    return max(predicted, real) <= NEAR * min(predicted, real)


def real_outputs(path: Path) -> Frames:
    with np.load(path) as saved:
        return [{name.removeprefix("tidl/"): saved[name] for name in saved if name.startswith("tidl/")}]


def findings(row: dict[str, Any], model: onnx.ModelProto, outputs: Path | None) -> Iterator[tuple[str, bool]]:
    options = Options(
        {"tensor_bits": row["bits"], "advanced_options:quantization_scale_type": row["scale_type"]}
    )
    job = Job(model, seeded_inputs(model, count=1), options)
    reference, subgraphs = run_on_cpu(model, job.inputs), tuple(map(tuple, row["subgraphs"]))
    offloaded, is_healthy = Placement(subgraphs).offloaded, row["label"] == "healthy"
    real = real_outputs(outputs / f"{row['model']}.npz") if outputs else None
    if is_healthy:
        healthy = fixed_point_outputs(model, job.inputs, Config(TARGET, options), offloaded)
        predicted = max(first_measure(healthy[0][name], right) for name, right in reference[0].items())
        yield f"healthy error within 3x, {row['bits']} bits", is_near(predicted, row["error"])
        if real:
            errors = (compare(each, reference).error for each in (healthy, real))
            yield f"the same by today's measure, {row['bits']} bits", is_near(*errors)
    if real:
        placement = Placement(subgraphs, tuple(n.name for n in model.graph.node if n.name not in offloaded))
        kind = Subject(job, reference, None).assess(Run(real, placement=placement), TARGET).kind
        yield "passes or fails as labelled", (kind is Kind.OK) == is_healthy
        if is_healthy:
            yield "healthy, and not called faulty", kind in {Kind.OK, Kind.ACCURACY_LOSS}
        else:
            yield "failing, and called faulty", kind not in {Kind.OK, Kind.ACCURACY_LOSS}


TARGETS = {"healthy error within 3x": 0.95, "passes or fails as labelled": 0.99}


def figures(folder: Path, outputs: Path | None) -> Iterator[Figure]:
    with tarfile.open(folder / "models.tar.xz") as archive:
        models = {
            Path(each.name).stem: file.read() for each in archive if (file := archive.extractfile(each))
        }
    found: dict[str, list[bool]] = defaultdict(list)
    for row in map(json.loads, (folder / "results.jsonl").read_text().splitlines()):
        has_outputs = outputs and (outputs / f"{row['model']}.npz").exists()
        if row["label"] == "healthy" or (row["label"] == "fails" and has_outputs):
            half = "held out" if int(row["model"].rpartition("_")[2]) % 2 else "tuned on"
            for what, is_right in findings(row, onnx.load_from_string(models[row["model"]]), outputs):
                found[f"{half}: {what}"].append(is_right)
    for what, answers in sorted(found.items()):
        if target := next((share for name, share in TARGETS.items() if name in what), None):
            yield count(what, sum(answers), len(answers), at_least=target)
        else:
            yield Figure(what, f"{sum(answers):,} of {len(answers):,}")


if __name__ == "__main__":
    main(
        figures,
        folder_with=["results.jsonl", "models.tar.xz"],
        options=lambda parser: parser.add_argument(
            "--outputs", type=absolute, metavar="DIR", help="Holds MODEL.npz, with the arrays tidl/OUTPUT"
        ),
    )
