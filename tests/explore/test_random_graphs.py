"""`explore` on random graphs."""

import shlex
from itertools import pairwise

import pytest

from tests.support import command
from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.embedded import EmbeddedBackend
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.explore.random_graphs import Group, Hunt, one_or_two_targets
from tidl_regress.explore.report import totals
from tidl_regress.explore.search import Budget, temporary_runner
from tidl_regress.graphs import floats, ints, parse
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.harness.settings import Settings
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Kind, Origin, Outcome, Placement, Stage
from tidl_regress.results.changes import Change
from tidl_regress.sweep.causes import KnownCauses, operators_of
from tidl_regress.targets import find_target

RELEASES = "11_02_12_00,11_02_13_00"
OLDER, NEWER = (find_target(release, "am67a") for release in RELEASES.split(","))


class Planted(Backend):
    """The newer release crashes on a LeakyRelu that spells out its alpha, after a Tanh."""

    origin = Origin.ARM

    def tools(self, target):
        return Tools("planted", "1")

    def run(self, job, target, keep):
        nodes = job.model.graph.node
        pairs = pairwise(nodes)
        if target == NEWER and any(one.op_type == "Tanh" and other.attribute for one, other in pairs):
            return Run(failure=Outcome(Kind.CRASH, Stage.HOST))
        return Run(run_on_cpu(job.model, job.inputs))


def graph(*lines, opset=11, optimiser=True, **constants):
    model = parse(
        f"g (float[1,2,4,4] x) => (t{len(lines)}) {{ {' '.join(lines)} }}", opset=opset, **constants
    )
    job = Job(model, seeded_inputs(model), Options(optimiser=optimiser))
    return Subject(job, run_on_cpu(model, job.inputs))


def padded(pad, pool, optimiser=True):
    lines = "t1 = Pad(x, pads)", f"t2 = {pool}<kernel_shape=[2,2], strides=[2,2]>(t1)"
    return graph(*lines, optimiser=optimiser, pads=ints(0, 0, pad, pad, 0, 0, pad, pad))


def hunt(runner, *targets, catalog=None):
    return Hunt(targets or (OLDER, NEWER), runner, KnownCauses(catalog or Catalog()), Options())


@pytest.fixture
def stock():
    backend, selection = Settings([RELEASES], backend="arm").resolve()
    with temporary_runner(backend) as runner:
        yield hunt(runner, *one_or_two_targets(selection, backend), catalog=load_catalog())


@pytest.mark.parametrize(("targets", "heading"), [((OLDER, NEWER), "REGRESSED"), ((NEWER,), "FAILS")])
def test_a_planted_fault_is_shrunk_to_its_cause_in_one_group(targets, heading):
    with temporary_runner(Planted()) as runner:
        found = hunt(runner, *targets).search(["LeakyRelu", "Tanh"], Budget(40), 0)
    (group,) = found.groups
    assert (operators_of(group.job), group.job.options.optimiser) == (("Tanh", "LeakyRelu"), False)
    assert (group.contrast.heading, group.is_new, group.is_worse, group.shrunk) == (heading, True, True, True)
    assert (found.graphs, group.count > 1) == (40, True)
    assert ("new an hour" in totals(found)) == (len(targets) == 1)


def test_one_release_is_steered_away_from_known_triggers():
    with temporary_runner(Planted()) as runner:
        avoided = [
            hunt(runner, NEWER, catalog=catalog).search(["MaxPool", "Pad"], Budget(20), 0).avoided
            for catalog in (None, load_catalog())
        ]
    assert avoided[0] == 0 < avoided[1]


def test_what_stock_runtimes_do_is_told_apart(stock):
    def said(each):
        comparison = stock.compare(each)
        return comparison.change and comparison.heading, [each.case.id for each in comparison.cases]

    assert said(padded(1, "MaxPool")) == ("REGRESSED", ["ort_pad_maxpool_wrong"])
    assert said(padded(2, "MaxPool")) == ("REGRESSED", ["ort_pad_maxpool_refused"])
    assert said(padded(2, "MaxPool", optimiser=False)) == (None, [])
    assert said(graph("t1 = AveragePool<kernel_shape=[2,2]>(x)", opset=19)) == ("FIXED", [])
    end_pads = "t1 = AveragePool<kernel_shape=[2,2], pads=[0,0,1,1], count_include_pad=1>(x)"
    assert said(graph(end_pads, opset=19)) == ("CHANGED", ["ort_avgpool_end_pads"])
    # Both releases are wrong here, but so is onnx.reference, and a search cannot know which side that is.
    ceiling = "kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1, count_include_pad=1"
    assert said(graph(f"t1 = AveragePool<{ceiling}>(x)")) == ("UNDECIDED", [])


def test_a_new_finding_is_saved_with_a_command_that_makes_it_a_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = "--backend", "arm", "--ops", "pad", "--budget", 12, "-o", "my finds"
    ended = command("explore", "--sdk", RELEASES, *arguments)
    assert (ended.status, "FIXED, new: Pad" in ended.out, "12 graphs observed" in ended.out) == (
        0,
        True,
        True,
    )
    assert [path.name for path in tmp_path.iterdir()] == ["my finds"]
    shown = shlex.split(ended.out.partition("To make a case: tidl-regress new ID ")[2].splitlines()[0])
    assert command("new", "pad_19", *shown, "--cases", "cases").status == 0
    assert "opset=19" in (tmp_path / "cases" / "pad_19" / "model.py").read_text()


def test_predictions_are_labelled_and_lost_offload_is_worse():
    arguments = "--soc", "am68a", "--ops", "Resize", "--budget", 20
    ended = command("explore", "--sdk", "10_01_04_00,11_00_06_00", *arguments)
    assert (ended.status, "Predicted: REGRESSED" in ended.out, "observed" in ended.out) == (1, True, False)


def test_healthy_rounding_is_not_a_finding():
    with temporary_runner(EmbeddedBackend()) as runner:
        contrast = hunt(runner).compare(
            graph("t1 = Mul(x, x)", "t2 = Add(t1, big)", "t3 = Sub(t2, big)", big=floats(99))
        )
    assert (contrast.outcomes[0].kind, contrast.change) == (Kind.ACCURACY_LOSS, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sdk 11_02_13_00 --soc am68a", "shows no defect"),
        ("--sdk 9.2,10.1,11.0", "two releases"),
        ("--sdk 10.1,11.0", "Name it with --soc"),
        ("--sdk 10.1,11.0 --backend arm", "cannot tell them apart"),
        ("--sdk 10.1,11.0 --soc am68a --ops Maxpol", "Nearest: MaxPool"),
        ("--sdk 10.1,11.0 --budget 0", "above 0"),
        ("--sdk 10.1,11.0 --max-seconds nan", "above 0"),
        ("grouped_deconv --sdk 10.1 --ops Pad", "for random graphs"),
        ("calibration_never_starts --sdk 10.1", "no toy"),
    ],
)
def test_bad_input_ends_in_one_line(arguments, message):
    ended = command("explore", *arguments.split())
    assert (ended.status, message in ended.err.splitlines()[-1]) == (2, True)


def test_wrong_and_then_right_on_arm_is_better_here_as_for_qualify():
    class MovesToArm(Planted):
        def run(self, job, target, keep):
            right = run_on_cpu(job.model, job.inputs)
            if target == NEWER:
                return Run(right, placement=Placement((), ("t1",)))
            return Run([{"t1": -frame["t1"]} for frame in right], placement=Placement((("t1",),)))

    with temporary_runner(MovesToArm()) as runner:
        runner.tools = lambda *_: Tools("planted", "1")  # it would get the known-good model wrong
        moved = graph("t1 = Neg(x)")
        contrast = hunt(runner).compare(moved)
    assert (contrast.change, Group(moved.job, contrast, 0).is_worse) == (Change.MOVED_TO_ARM, False)
