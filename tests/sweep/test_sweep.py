"""--sweep on each command, against a backend with planted faults and against the real stock runtimes."""

import json
import shlex
from dataclasses import dataclass, field

import pytest

from tests.support import command, run_cases
from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.catalog.toy import toy_of
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.settings import Settings
from tidl_regress.outcome import Flow, Kind, Origin, Outcome, Stage
from tidl_regress.qualify.run import QualifyRequest, qualify
from tidl_regress.qualify.runner_pool import Work
from tidl_regress.results.changes import Effect
from tidl_regress.sweep import pinned
from tidl_regress.sweep.causes import KnownCauses, seen_to_fail
from tidl_regress.sweep.trials import Sweep
from tidl_regress.targets import find_target

OLD, NEW = "11_02_12_00", "11_02_13_00"
ON_ARM = ("--backend", "arm", "--soc", "am67a")
FEW = [f"{family}.{n}" for family in ("Relu", "Tanh", "Tanh_among", "Neg") for n in range(4)]
WITH_TANH = [name for name in FEW if name.startswith("Tanh")]


@dataclass
class Faulty(Backend):
    """On the newer release, a model that has a Tanh meets `fault`."""

    origin = Origin.ARM
    fault: str = "crash"
    gain_in_packs: float = 2
    runs: list = field(default_factory=list)

    def tools(self, target):
        return Tools(f"planted in {target.release}", target.release.runtime)

    def run(self, job, target, keep):
        graph = job.model.graph
        self.runs.append(len(graph.output))
        outputs = run_on_cpu(job.model, job.inputs)
        is_pack = any(node.name.startswith("m0_") for node in graph.node)
        if target.release.id < NEW or not any(node.op_type == "Tanh" for node in graph.node):
            return Run(outputs)
        if self.fault == "wrong in packs" and is_pack:
            return Run([{name: -data for name, data in frame.items()} for frame in outputs])
        if self.fault == "gain":
            made = {node.output[0] for node in graph.node if node.op_type == "Tanh"}
            gain = self.gain_in_packs if is_pack else 2
            return Run([{n: data * (gain if n in made else 1) for n, data in f.items()} for f in outputs])
        if self.fault == "names the node":
            named = " ".join(node.name for node in graph.node if node.op_type == "Tanh")
            return Run(failure=Outcome(Kind.COMPILE_ERROR, Stage.COMPILE, f"cannot import {named}"))
        return Run(failure=Outcome(Kind.CRASH, Stage.HOST)) if self.fault == "crash" else Run(outputs)

    __hash__ = object.__hash__


@pytest.fixture
def backend(monkeypatch, tmp_path):
    """And a pinned set of a few models, all with the same setting."""
    faulty = Faulty()
    monkeypatch.setenv("TIDL_REGRESS_HOME", str(tmp_path))
    monkeypatch.setattr("tidl_regress.backends.arm.ArmBackend", lambda timeout: faulty)
    monkeypatch.setattr(pinned, "pinned_ids", lambda: FEW)
    monkeypatch.setattr(pinned, "SETTINGS", [(8, 0)])
    return faulty


def verdicts(report):
    found = {}
    for result in report["results"]:
        found.setdefault(result["verdict"], []).append(result["case"])
    return {verdict: sorted(ids) for verdict, ids in found.items()}


def test_healthy_models_share_compiles(backend, tmp_path):
    ended, report = run_cases(tmp_path, "--sdk", OLD, *ON_ARM, "--sweep")
    assert (ended.status, verdicts(report), report["complete"]) == (0, {"PASS": sorted(FEW)}, True)
    assert len(backend.runs) <= len(FEW) / 2


def test_one_defect_is_one_line_with_a_command_that_makes_it_a_case(backend, tmp_path):
    ended, report = run_cases(tmp_path, "--sdk", NEW, *ON_ARM, "--sweep")
    assert (ended.status, verdicts(report)["NEW"]) == (1, sorted(WITH_TANH))
    (line,) = [line for line in ended.out.splitlines() if line.startswith("NEW:")]
    assert line.startswith("NEW: Tanh: crash at host, in Tanh.0, Tanh.1, Tanh.2 and 5 more")
    shown = shlex.split(ended.out.partition("tidl-regress new ID ")[2].splitlines()[0], comments=True)
    assert command("new", "tanh", *shown, "--cases", tmp_path / "cases").status == 0


def test_a_failure_that_only_a_pack_has_is_not_reported(backend, tmp_path):
    backend.fault = "wrong in packs"
    ended, report = run_cases(tmp_path, "--sdk", NEW, *ON_ARM, "--sweep")
    assert (ended.status, verdicts(report)) == (0, {"PASS": sorted(FEW)})
    assert not any(each["sweep"]["packed"] for each in report["results"] if each["case"] in WITH_TANH)


def test_a_pack_is_not_halved_if_its_failure_names_the_models(backend, tmp_path):
    def runs_for(fault):
        backend.fault, backend.runs = fault, []
        report = run_cases(tmp_path, "--sdk", NEW, *ON_ARM, "--sweep", "--no-cache")[1]
        assert verdicts(report)["NEW"] == sorted(WITH_TANH)
        return len(backend.runs)

    assert runs_for("names the node") < runs_for("crash")


def test_a_recorded_sweep_is_what_the_next_is_held_to(backend, tmp_path):
    def sweep_and_record(release):
        report = run_cases(tmp_path, "--sdk", release, *ON_ARM, "--sweep", *cases)[1]
        assert command("record", tmp_path / "run.json", "--cases", team).status == 0
        return verdicts(report)

    team, cases = tmp_path / "team", ()
    team.mkdir()
    sweep_and_record(OLD)
    cases = "--cases", team
    assert sweep_and_record(NEW)["REGRESSED"] == sorted(WITH_TANH)
    assert sweep_and_record(NEW)["KNOWN"] == sorted(WITH_TANH)
    assert sorted(path.name for path in team.iterdir()) == [
        f"sweep-{each}-am67a-arm.json" for each in (OLD, NEW)
    ]

    report = json.loads((tmp_path / "run.json").read_text())
    report["results"][0]["digest"] = "0" * 64
    (tmp_path / "run.json").write_text(json.dumps(report))
    assert "has changed since this run" in command("record", tmp_path / "run.json", *cases).err


@pytest.mark.parametrize(("gain_in_packs", "is_believed"), [(2, True), (2.1, False), (1, False)])
def test_a_recorded_wrong_output_runs_alone_unless_a_pack_repeats_its_error(
    backend, tmp_path, gain_in_packs, is_believed
):
    def wrong_ones():
        report = run_cases(tmp_path, "--sdk", NEW, *ON_ARM, "--sweep", "--no-cache", *cases)[1]
        wrong = [each for each in report["results"] if each["outcome"]["kind"] == "wrong-output"]
        return {each["case"]: each["sweep"]["packed"] for each in wrong}

    backend.fault, cases = "gain", ()
    first = wrong_ones()
    assert set(first.values()) == {False}
    (team := tmp_path / "team").mkdir()
    assert command("record", tmp_path / "run.json", "--cases", team).status == 0
    backend.gain_in_packs, cases = gain_in_packs, ("--cases", team)
    again = wrong_ones()
    assert (again.keys(), any(again.values())) == (first.keys(), is_believed)


def test_qualify_confirms_alone_and_groups_by_piece(backend, tmp_path):
    outputs = [word for suffix in ("md", "html") for word in ("-o", tmp_path / f"report.{suffix}")]
    ended = command("qualify", "--baseline", OLD, "--candidate", NEW, *ON_ARM, "--sweep", "-j1", *outputs)
    assert (ended.status, "Regressions (8)" in ended.out, ended.out.count("to make a case")) == (1, True, 1)
    assert "Tanh: ok -> crash at host" in ended.out
    assert "| Tanh | 8 -\\> 0 | 0 | 0 | 0 -\\> 8 |" in (tmp_path / "report.md").read_text()
    assert "<td>Tanh</td><td>8 -&gt; 0</td>" in (tmp_path / "report.html").read_text()


def test_bisect_searches_one_model_for_each_cause(backend):
    ended = command("bisect", "--sweep", "--good", "11_02_04_00", "--bad", "11_02_16_00", *ON_ARM, "-j1")
    assert (ended.status, ended.out.count("The first bad release is 11_02_13_00")) == (0, 1)


def test_a_case_excuses_a_failure_only_where_it_is_not_known_to_work():
    catalog = load_catalog()
    job = toy_of(catalog.find("ort_pad_maxpool_wrong"), "default", Flow.ONNXRT).job
    wrong = Outcome(Kind.WRONG_OUTPUT, Stage.HOST)
    for release, is_excused in ("11_01_06_00", False), (NEW, True):
        first = KnownCauses(catalog).explain(job, find_target(release, "am68a"), Origin.ARM, wrong, "")[0]
        assert (first.case.id, first.is_close) == ("ort_pad_maxpool_wrong", is_excused)


def test_slices_say_what_they_left_out(backend, tmp_path):
    ended, report = run_cases(tmp_path, "--sdk", OLD, *ON_ARM, "--sweep", "--ops", "neg")
    assert {each["title"] for each in report["results"]} == {"Neg"}
    ended, report = run_cases(tmp_path, "--sdk", OLD, *ON_ARM, "--sweep", "--max-seconds", "0.001")
    assert (set(verdicts(report)), "This is a slice" in ended.out) == ({"PASS", "NOT_RUN"}, True)


def test_the_pad_regression_of_onnx_runtime_is_found_with_no_case():
    models = pinned.choose_models([f"pad_then_pool.{number}" for number in range(64)], ["MaxPool"])
    models = [each for each in models if each.generated.optimiser and each.bits == 8]
    work = Work(Catalog(), jobs=1, sweep=Sweep(models, KnownCauses(Catalog())))
    found = qualify(
        QualifyRequest(["11_01_06_00"], [NEW], Settings((), ["am67a"], "arm"), work)
    ).qualification
    pieces = {each.sweep[1].piece for each in found.comparisons if each.effect is Effect.WORSE}
    assert (found.exit_status, pieces) == (1, {("Pad", "MaxPool")})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--ops Pad", "go with --sweep"),
        ("--sweep --ops Maxpol", "Nearest: MaxPool"),
        ("--sweep Conv.9999", "no model 'Conv.9999'"),
        ("--sweep Relu.0 --ops Pad", "None of those models has Pad"),
        ("--sweep --max-seconds 0", "above 0"),
    ],
)
def test_bad_input_ends_in_one_line(arguments, message):
    ended = command("qualify", "--baseline", OLD, "--candidate", NEW, *arguments.split())
    assert (ended.status, message in ended.err.splitlines()[-1]) == (2, True)


def test_a_broad_case_is_named_only_where_its_toy_was_seen_to_fail():
    catalog, wrong = load_catalog(), Outcome(Kind.WRONG_OUTPUT, Stage.HOST)
    target = find_target("11_02_04_00", "am68a")
    job = toy_of(catalog.find("bias_clipped_outside_conv"), "gemm", Flow.ONNXRT).job
    found = KnownCauses(catalog).explain(job, target, Origin.SOURCE_BUILD, wrong, "")
    assert "gemm_many_rows" in [each.case.id for each in found if not each.is_close]
    assert seen_to_fail(found, job, target) == ("bias_clipped_outside_conv",)
