"""How many of the models that fail on a build of TI's source `scan` flags, and how many of the healthy ones.

A model is flagged by a likely or possible finding that is more than a fallback, or by a predicted compile
error. The models are in models.tar.xz, or in models/. A row whose `stand_in` is true is set aside, since the
fault may not be TI's.
"""

import argparse
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from benchmarks.figures import Figure, count, main
from benchmarks.operator_rows import Row, read_rows
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.header import Symptom
from tidl_regress.options import Config, Options
from tidl_regress.scan.network import Network
from tidl_regress.scan.scanner import Scanner
from tidl_regress.targets import find_target
from tidl_regress.text import some

TARGET = find_target("11_02_04_00", "am68a")
CAUGHT, FALSE_ALARMS = 0.95, 0.03
AS_LABELLED = {"advanced_options:calibration_frames": 1}
NO_CASE = "(a predicted compile error)"


def model_files(folder: Path) -> dict[str, Path]:
    unpacked = folder / "models"
    if not unpacked.is_dir():
        unpacked = Path("models")
        with tarfile.open(folder / "models.tar.xz") as archive:
            archive.extractall(unpacked, filter="data")
    return {path.stem: path for path in unpacked.rglob("*.onnx")}


def flags(folder: Path, rows: Sequence[Row]) -> Iterator[tuple[Row, dict[str, Symptom]]]:
    """Each row, with the symptom of each case that flags it."""
    files, catalog = model_files(folder), load_catalog()
    if catalog.broken:
        raise SystemExit("\n".join(map(str, catalog.broken.values())))

    @cache
    def scanner(bits: int, scale_type: int) -> Scanner:
        options = {"tensor_bits": bits, "advanced_options:quantization_scale_type": scale_type}
        return Scanner(Config(TARGET, Options(options | AS_LABELLED)), catalog)

    for row in rows:
        scan = scanner(row["bits"], row["scale_type"]).scan(Network.read(files[row["model"]], {}))
        found = {each.case.id: each.symptom for each in scan.findings if each.symptom is not Symptom.FALLBACK}
        if scan.refusal or scan.compile_errors:
            found[NO_CASE] = Symptom.COMPILE_ERROR
        yield row, found


def fits(symptom: Symptom, row: Row) -> bool:
    """A row's outcome does not tell a loss of accuracy from a wrong output."""
    return bool(row["kind"] == (Symptom.WRONG_OUTPUT if symptom is Symptom.ACCURACY_LOSS else symptom))


def figures(folder: Path, half: str | None) -> Iterator[Figure]:
    rows = read_rows(folder / "results.jsonl")
    rows = [row for row in rows if not half or (row["model"][-1] in "13579") == (half == "odd")]
    labelled = [row for row in rows if row["label"] in {"fails", "healthy"}]
    scanned = list(flags(folder, [row for row in labelled if not row.get("stand_in")]))
    failing = [(row, found) for row, found in scanned if row["label"] == "fails"]
    healthy = [found for row, found in scanned if row["label"] == "healthy"]
    missed = [row["model"] for row, found in failing if not found]
    misnamed = Counter(
        f"{row['kind']} by {', '.join(found)}"
        for row, found in failing
        if found and not any(fits(symptom, row) for symptom in found.values())
    )

    alarms = Counter(case for found in healthy for case in found)
    catches = Counter(case for _, found in failing for case in found)
    print(f"{'False alarms by case':44} healthy failing")
    for case, times in alarms.most_common():
        print(f"{case:44} {times:7} {catches[case]:7}")
    print("\nNot flagged:", some(missed, 30) or "none")
    for what, times in misnamed.most_common():
        print(f"Flagged only for another symptom: {times} {what}")
    print()

    aside = Counter(row["label"] for row in labelled if row.get("stand_in"))
    yield Figure("Set aside for a stand-in", f"{aside['fails']:,} failing, {aside['healthy']:,} healthy")
    yield Figure("Neither failing nor healthy", f"{len(rows) - len(labelled):,}")
    caught, alarmed = len(failing) - len(missed), sum(map(bool, healthy))
    yield count("Failing models that are flagged", caught, len(failing), at_least=CAUGHT)
    yield count("  by a case whose symptom fits", caught - misnamed.total(), len(failing), at_least=CAUGHT)
    caseless = sum([*found] == [NO_CASE] for _, found in failing)
    yield Figure("  only by a predicted compile error, with no case", f"{caseless:,}")
    yield Figure(
        "Healthy models that are flagged",
        f"{alarmed:,} of {len(healthy):,}",
        f"at most {FALSE_ALARMS:.0%}",
        bool(healthy) and alarmed <= FALSE_ALARMS * len(healthy),
    )


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--half", choices=["even", "odd"], help="Only the models with such numbers")


if __name__ == "__main__":
    main(figures, folder_with=["results.jsonl"], options=options)
