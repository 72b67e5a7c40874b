"""Scores triage on real logs: a folder of public ones, or those that a run of the cases left behind.

A FOLDER holds logs/index.yaml, threads/ and tried/. Each file is read as saved and as people paste it.
Signatures and generic lines were written from these, so they show agreement, and not how new logs fare.

In a RUN.json of a real run, a toy that fails as its case says is a log of that case, and a model that works
is a healthy one. The run's folders must still be in the cache.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from benchmarks.figures import Figure, absolute, count, main
from benchmarks.pasting import PASTED
from tidl_regress.catalog import load_catalog
from tidl_regress.outcome import Kind
from tidl_regress.results.report import RunReport
from tidl_regress.triage import Index, Triage, load_index, read_log, triage

# Model-labelled. The first case is the right one; the others are true of the log too.
RIGHT = {
    "16bit-models-hang-am62a": "am62a_16bit_hang",
    "A-bisenet-compile-abort": "long_names_buffer_overflow allowed_node_file_missing "
    "reducemean_over_plane_on_arm broadcast_mul_add_on_arm",
    "B-text-model-compile-segfault": "computed_reshape_segfault deny_list_rank_mismatch",
    "C-depthwise-pad-16bit": "depthwise_wide_pad",
    "D-am62a-board-hang": "am62a_board_hang_unexplained",
    "E-grouped-deconv-tidl-6889": "grouped_deconv setup_script_permission_denied",
    "c7x-memory-record-allocation-fails": "c7x_memory_record_allocation",
    "c7x-memory-record-allocation-fails-remote": "c7x_memory_record_allocation",
    "calibration-illegal-instruction": "calibration_illegal_instruction",
    "classification-example-with-od-artifacts": "classification_example_given_detector",
    "crnn-refusals-9-0": "matmul_not_supported",
    "docker-exec-no-library-path": "tidl_libraries_not_on_path",
    "gpu-tools-archive-404": "gpu_tools_archive_missing",
    "import-library-not-found": "import_library_not_found",
    "io-descriptor-size-11-02-20": "artifacts_firmware_mismatch",
    "io-descriptor-size-mismatch-tflite": "artifacts_firmware_mismatch",
    "iresnet101-node-create-fails": "tflite_iresnet_node_create_fails",
    "modelmaker-empty-results": "modelmaker_empty_results",
    "net-version-rejected-am62a": "artifacts_firmware_mismatch",
    "node-create-fails-camera-isp": "camera_node_create_fails",
    "node-create-fails-unpatched-firmware": "artifacts_firmware_mismatch",
    "numpy2-tflite-on-board": "numpy2_array_api_not_found",
    "partitioned-graph-not-acyclic": "partitioned_graph_not_acyclic",
    "rtos-sdk-tools-with-osrt-outargs": "rtos_sdk_tools_with_osrt",
    "sigmoid-family-8bit-am62a-init-fails": "activation_8bit_init_fails",
    "ssd-prototxt-not-matched-segfault": "own_detector_prototxt_crash",
    "tflite-detector-import-warnings": "importer_makes_up_weights",
    "tidl-provider-unavailable": "tidl_provider_unavailable",
    "tvm-c7x-module-build-stuck": "tvm_c7x_module_build_stuck",
    "tx-channels-after-kill-j722s": "killed_process_locks_core",
    "yolox-nano-free-invalid-pointer": "own_detector_prototxt_crash",
}
# Besides those that the index calls a success: the start of a compile, and noise.
HEALTHY = {
    "condlanet-float-compile-header",
    "config-flow-no-allowednode",
    "dmabuf-lookup-noise",
    "yolox-compile-options-header",
}
COUNTS = {"subgraphs": "subgraphs", "offloaded": "offloaded_nodes", "total": "total_nodes"}
STOPPED = {Kind.COMPILE_ERROR, Kind.CRASH, Kind.HANG, Kind.RUNTIME_ERROR, Kind.FALLBACK}


@dataclass
class Sample:
    name: str
    answers: list[Triage]
    """One for each form of the log."""
    right: Sequence[str] = ()
    """Empty for a healthy log."""
    facts: dict[str, int | None] = field(default_factory=dict)
    is_silent: bool = False
    """Only the outputs were wrong, and the case knows of no line that shows it."""
    left_nodes: bool = False
    """Some nodes ran on Arm, so a match on their refusal is true."""

    @property
    def is_found(self) -> bool:
        return all(self.right[0] in [match.case for match in each.matches[:3]] for each in self.answers)

    @property
    def false_matches(self) -> set[str]:
        """For a failing log, only the likely ones."""
        return {
            match.case
            for answer in self.answers
            for match in answer.matches
            if match.case not in self.right
            and (match.level == "likely" or not self.right)
            and not (self.left_nodes and match.role == "fallback")
        }

    @property
    def has_false_failure(self) -> bool:
        return not self.right and any(answer.failures for answer in self.answers)

    @property
    def has_right_facts(self) -> bool:
        return all(getattr(each.facts, fact) == n for each in self.answers for fact, n in self.facts.items())


def public_samples(folder: Path, index: Index) -> Iterator[Sample]:
    listed = yaml.safe_load((folder / "logs" / "index.yaml").read_text("utf-8"))
    rows: dict[str, Any] = {row["key"]: row for row in listed}
    paths = {path.stem: path for pattern in ("*/*.log", "threads/*.txt") for path in folder.glob(pattern)}
    for name in sorted({*paths, *RIGHT}):
        text, row = read_log(paths.get(name, folder / name)), rows.get(name, {})
        is_healthy = name in HEALTHY or row.get("outcome") == "success"
        # A failing log that has no label is a miss, so that none is overlooked.
        right = [] if is_healthy else RIGHT.get(name, "unlabelled").split()
        facts = {fact: row.get(column) for fact, column in COUNTS.items() if row}
        yield Sample(name, [triage(paste(text), index) for paste in PASTED.values()], right, facts)


def run_samples(path: Path, index: Index) -> Iterator[Sample]:
    cases, seen_folders = load_catalog().cases, set()
    for result in RunReport.read(path).results:
        case = cases.get(result.case) if result.is_case and result.backend.runs_tidl else None
        for run in (result, result.twin) if case else ():
            if not (case and run and run.outcome and run.artifacts) or run.artifacts in seen_folders:
                continue
            kind, placement = run.outcome.kind, run.outcome.placement
            failures = [variant.failure for variant in case.variants if variant.name == result.variant]
            is_its_failure = run is result and any(each.matches(run.outcome) for each in failures)
            if kind is Kind.OK or is_its_failure:
                seen_folders.add(run.artifacts)
                yield Sample(
                    result.row if run is result else f"the twin of {result.row}",
                    [triage(read_log(run.artifacts / "whole.log"), index)],
                    [] if kind is Kind.OK else [case.id, "importer_makes_up_weights"],
                    is_silent=kind not in STOPPED and not case.header.signatures,
                    left_nodes=not placement or bool(placement.arm),
                )


def scores(samples: Sequence[Sample]) -> Iterator[Figure]:
    healthy, failing = ([each for each in samples if bool(each.right) is fails] for fails in (False, True))
    showing = [each for each in failing if not each.is_silent]
    for each in samples:
        if each in showing and not each.is_found:
            print(f"{each.name}: not in the first three: {[m.case for m in each.answers[0].matches]}")
        if each.false_matches or each.has_false_failure or not each.has_right_facts:
            failures = each.answers[0].failures * each.has_false_failure
            print(f"{each.name}: wrong: {', '.join([*sorted(each.false_matches), *failures]) or 'a count'}")
    clean = sum(not (each.false_matches or each.has_false_failure) for each in healthy)
    yield count("Healthy logs with no match and no failure line", clean, len(healthy))
    yield count(
        "Failing logs with no wrong likely case", sum(not e.false_matches for e in failing), len(failing)
    )
    yield count(
        "Right case among the first three", sum(e.is_found for e in showing), len(showing), at_least=0.9
    )
    if silent := len(failing) - len(showing):
        yield Figure("Left out of that: wrong outputs that leave no line", silent)
    if counted := [each for each in samples if each.facts]:
        yield count("Logs whose counts are read right", sum(e.has_right_facts for e in counted), len(counted))


def figures(paths: Sequence[Path]) -> Iterator[Figure]:
    index = load_index()
    for folder in filter(Path.is_dir, paths):
        yield from scores([*public_samples(folder, index)])
    if runs := [path for path in paths if not path.is_dir()]:
        yield from scores([sample for path in runs for sample in run_samples(path, index)])


if __name__ == "__main__":
    main(
        figures,
        options=lambda parser: parser.add_argument(
            "paths", nargs="+", type=absolute, metavar="FOLDER | RUN.json"
        ),
    )
