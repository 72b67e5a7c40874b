"""Scores the embedded backend's predictions against recorded TIDL verdicts."""

import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx

from benchmarks.figures import Figure, count, main
from benchmarks.operator_rows import Row, read_rows, rebuild
from tidl_regress.graphs.view import view
from tidl_regress.offload import predict
from tidl_regress.options import Config, Options
from tidl_regress.targets import find_target

OVERALL, PER_OPERATOR, EXACT_GRAPHS = 0.995, 0.97, 0.98


@dataclass(frozen=True)
class Scored:
    test: str
    operator: str
    offloaded: bool
    agrees: bool


def operator_tests(folder: Path) -> Iterator[Scored]:
    """TI's own tests, run by TI with its real tools."""
    options = Options({"advanced_options:quantization_scale_type": 4})
    config = Config(find_target("11_00_00_00", "am68a"), options)
    for row in read_rows(folder / "cases.jsonl.gz"):
        if "node" in row:
            offloaded = row["offload"] == "all"
            predicted = predict(view(rebuild(row["node"])), config).placement.subgraphs
            yield Scored(row["test"], row["node"]["op"], offloaded, bool(predicted) == offloaded)


def importer_nodes(folder: Path) -> Iterator[Scored]:
    """Single nodes given to TI's published importer: one verdict for each SoC and bit width."""
    for row in read_rows(folder / "nodes.jsonl.gz"):
        model = view(rebuild(row["node"]))
        for key, offloaded in row["offload"].items():
            soc, bits = key.split("_")
            config = Config(find_target("11_02_04_00", soc), Options({"tensor_bits": int(bits)}))
            predicted = predict(model, config).placement.subgraphs
            yield Scored(
                f"{row['test']} on {key}", row["node"]["op"], offloaded, bool(predicted) == offloaded
            )


def importer_graphs(folder: Path) -> Iterator[tuple[str, bool]]:
    """Whether each graph gets the same subgraphs, with the same nodes in the same order."""
    for row in read_rows(folder / "graphs.jsonl"):
        options = {"tensor_bits": row["bits"], **dict(entry.split("=") for entry in row["options"])}
        model = onnx.load(folder / "graphs" / f"{row['model']}.onnx")
        yield row["model"], _is_exact(model, row["soc"], options, row)


def source_build_runs(folder: Path) -> Iterator[tuple[str, bool]]:
    """The same for whole runs of random models. One whose compile died has no subgraphs, and is left out."""
    with tarfile.open(folder / "models.tar.xz") as archive:
        models = {
            Path(each.name).stem: file.read() for each in archive if (file := archive.extractfile(each))
        }
    for row in read_rows(folder / "results.jsonl"):
        if row["subgraphs"] is not None:
            options = {
                "tensor_bits": row["bits"],
                "advanced_options:quantization_scale_type": row["scale_type"],
            }
            yield row["model"], _is_exact(onnx.load_from_string(models[row["model"]]), "am68a", options, row)


def _is_exact(model: onnx.ModelProto, soc: str, options: Row, row: Row) -> bool:
    prediction = predict(view(model), Config(find_target("11_02_04_00", soc), Options(options)))
    return bool(list(map(list, prediction.placement.subgraphs)) == row["subgraphs"])


def share(rows: Iterable[Scored]) -> tuple[float, str]:
    verdicts = [row.agrees for row in rows]
    if not verdicts:
        return 1.0, "-"
    agreeing = sum(verdicts) / len(verdicts)
    return agreeing, f"{sum(verdicts)}/{len(verdicts)} {agreeing:7.2%}"


def report(title: str, rows: list[Scored], per_operator: float | None = None) -> Iterator[Figure]:
    by_operator: dict[str, list[Scored]] = defaultdict(list)
    for row in rows:
        by_operator[row.operator].append(row)
    lowest = []
    print(f"\n{title}\n{'':24}{'offloaded':>22}{'refused':>22}")
    for operator, its_rows in [*sorted(by_operator.items()), ("all", rows)]:
        sides = [share(row for row in its_rows if row.offloaded is side) for side in (True, False)]
        print(f"{operator:24}{sides[0][1]:>22}{sides[1][1]:>22}")
        lowest.append(min(sides)[0])
    print("disagreeing:", ", ".join([row.test for row in rows if not row.agrees][:20]) or "none")
    yield count(title, sum(row.agrees for row in rows), len(rows), at_least=OVERALL)
    if per_operator:
        worst = min(lowest)
        yield Figure(
            "  its worst operator", f"{worst:.2%}", f"at least {per_operator:.0%}", worst >= per_operator
        )


def figures(folder: Path) -> Iterator[Figure]:
    tests, importer = folder / "operator_tests_11_00", folder / "importer_11_02_04"
    yield from report("TI's operator tests, 11_00_00_00", list(operator_tests(tests)), PER_OPERATOR)
    yield from report("TI's importer, 11_02_04_00", list(importer_nodes(importer)))
    for title, graphs, target in (
        ("exact subgraphs, TI's importer", dict(importer_graphs(importer)), EXACT_GRAPHS),
        (
            "exact subgraphs, runs of a source build",
            dict(source_build_runs(folder / "source_build_11_02_04")),
            OVERALL,
        ),
    ):
        print(
            "\ndisagreeing graphs:", ", ".join(name for name, exact in graphs.items() if not exact) or "none"
        )
        yield count(title, sum(graphs.values()), len(graphs), at_least=target)


if __name__ == "__main__":
    main(figures, folder_with=["operator_tests_11_00", "importer_11_02_04", "source_build_11_02_04"])
