"""Boards, through the system's ssh and a real sshd on loopback."""

from contextlib import closing

import pytest

from tests.backends.test_tidl import TARGET, attempt, upsampler
from tests.board_rig import board_rig
from tests.double import Double, fault
from tests.support import command, eventually, is_alive, register
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.board import Board
from tidl_regress.errors import BrokenInstall, Unavailable
from tidl_regress.graphs import ints, parse
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow

FLOWS = [Flow.ONNXRT, Flow.TIDLRT]


class Lab:
    """One double, one board and one backend for the module: each new Python costs a second."""

    def __init__(self, double, rig, backend):
        self.double, self.rig, self.backend, self.board = double, rig, backend, None

    def plug_in(self):
        if self.board:
            self.board.close()
        self.board = Board(self.rig.destination, timeout=60)
        self.backend.use_board(self.board, TARGET)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    double = Double(folder / "tools", TARGET.release.id)
    with (
        board_rig(folder / "board", double) as rig,
        closing(TidlBackend({TARGET: double.install}, timeout=60)) as backend,
    ):
        yield Lab(double, rig, backend)


@pytest.fixture
def lab(shared):
    shared.double.misbehave()
    shared.rig.reboot()
    if not shared.board or shared.board._given_up:
        shared.plug_in()
    yield shared
    eventually(lambda: not [*shared.rig.tmp.iterdir(), *shared.rig.home.iterdir()], seconds=5)


@pytest.mark.parametrize("flow", FLOWS)
def test_a_job_runs_after_a_health_check_and_brings_the_remote_log(lab, tmp_path, flow):
    lab.double.misbehave(fault("c7x-says:[C7x_1] about the job"))
    model = upsampler()
    rename(model, lambda name: {"x": "$(touch x)", "y": "`touch y`; '"}.get(name, name))
    outcome, run = attempt(lab.backend, tmp_path / "kept", model, flow=flow)
    assert (outcome.kind, run.notes) == ("ok", ("the board agrees with host emulation",))
    assert "[C7x_1] about the job" in run.log
    check, job = lab.double.noted("board")[-2:]
    assert "conv" in check["names"]
    assert job["folder"].startswith(f"{lab.rig.tmp}/tidl-regress-")


@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize(
    ("does", "where", "kind", "stage", "detail"),
    [
        ("segfault", "board", "crash", "board", "Segmentation fault"),
        ("say:TIVX_CMD_NODE_CREATE failed", "board", "runtime-error", "board", "NODE_CREATE"),
        ("one-step-off", "board", "wrong-output", "board", "differs from host emulation"),
        ("wrong", None, "wrong-output", "host", "axis 1, index 0"),
    ],
)
def test_a_failure_has_the_first_stage_that_shows_it(lab, tmp_path, flow, does, where, kind, stage, detail):
    lab.double.misbehave(fault(does, stage=where))
    outcome, _ = attempt(lab.backend, tmp_path / "kept", flow=flow)
    assert (outcome.kind, outcome.stage) == (kind, stage)
    assert detail in outcome.detail


def test_a_board_that_differs_is_held_to_the_reference_too(lab, tmp_path):
    lab.double.misbehave(fault("wrong", stage="board"))
    model = upsampler()
    inputs = seeded_inputs(model)
    subject = Subject(Job(model, inputs, Options()), run_on_cpu(model, inputs))
    against, layer = Runner(lab.backend).observe(subject, TARGET).notes
    assert against.startswith("against the reference, the board's outputs are wrong-output")
    assert "only host emulation is traced" in layer


def test_nodes_on_arm_may_move_a_value_by_a_step(lab, tmp_path):
    lab.double.misbehave(fault("arm", "Relu"), fault("one-step-off", stage="board"))
    assert attempt(lab.backend, tmp_path / "kept")[0].kind == "ok"


@pytest.mark.parametrize(("does", "agrees"), [("other-ties", True), ("one-step-off", False)])
def test_only_the_indices_of_topk_may_differ(lab, tmp_path, does, agrees):
    lab.double.misbehave(fault(does, "TopK", "board"))
    model = parse("g (float[1,2,8,4] x) => (v, i) { [up] v, i = TopK<axis=2>(x, k) }", k=ints(4))
    _, run = attempt(lab.backend, tmp_path / "kept", model)
    assert (run.failure is None, run.stage) == (agrees, "board")


def test_a_float_network_is_not_passed_off_as_a_board_result(lab, tmp_path):
    with pytest.raises(Unavailable, match="32-bit"):
        attempt(lab.backend, tmp_path / "kept", tidl={"tensor_bits": 32})


def test_a_hang_ends_the_remote_processes_and_the_board_goes_on(lab, tmp_path, monkeypatch):
    lab.double.misbehave(fault("hang", stage="board"))
    monkeypatch.setattr(lab.board, "_timeout", 0.7)
    outcome, run = attempt(lab.backend, tmp_path / "kept")
    assert (outcome.kind, outcome.stage) == ("hang", "board")
    assert run.notes == ("after this hang the board passed its health check",)
    process, its_helper, _worker = lab.double.hung_processes[-3:]
    eventually(lambda: not is_alive(process) and not is_alive(its_helper), seconds=5)


def test_a_lost_connection_is_no_outcome_and_leaves_nothing_running(lab, tmp_path):
    lab.double.misbehave(fault("disconnect", stage="board"))
    with pytest.raises(Unavailable, match="connection to the board was lost"):
        attempt(lab.backend, tmp_path / "kept")
    eventually(lambda: not is_alive(lab.double.noted("board")[-1]["pid"]), seconds=5)
    lab.double.misbehave()
    assert attempt(lab.backend, tmp_path / "next")[0].kind == "ok"


def test_a_board_that_someone_else_wedged_blames_no_job(lab, tmp_path):
    (lab.rig.state / "wedged").write_text("raise")
    with pytest.raises(Unavailable, match="wedged, and needs a reboot"):
        attempt(lab.backend, tmp_path / "kept")
    compiles = len(lab.double.sessions)
    with pytest.raises(Unavailable, match="wedged"):
        attempt(lab.backend, tmp_path / "next")
    assert len(lab.double.sessions) == compiles


def test_other_firmware_is_refused_before_any_case(shared, tmp_path):
    shared.double.misbehave()
    shared.rig.flash(Double(tmp_path, "11_01_06_00"))
    try:
        with pytest.raises(BrokenInstall, match=r"Expected version - 11_01_06_00.*SoC and firmware"):
            shared.plug_in()
    finally:
        shared.rig.flash(shared.double)
        shared.board.close()
        shared.board = None


def test_an_unknown_host_key_is_refused_whatever_the_config_says(shared, tmp_path):
    rig, trusting = shared.rig, "StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\n"
    config = rig.ssh_config.read_text()
    rig.ssh_config.write_text(f"{trusting}UserKnownHostsFile {tmp_path}/known\n{config}")
    try:
        with pytest.raises(BrokenInstall, match="Host key verification failed"):
            shared.plug_in()
    finally:
        rig.ssh_config.write_text(config)
        shared.board = None
    assert not (tmp_path / "known").exists()


@pytest.mark.parametrize(
    ("board", "arguments", "message"),
    [
        ("-V", [], "--board takes USER@HOST"),
        ("root@-V", [], "--board takes USER@HOST"),
        ("$(id)@127.0.0.1", [], "--board takes USER@HOST"),
        ("", [], "--board takes USER@HOST"),
        ("127.0.0.1", ["--backend", "arm"], "--backend arm does not use them"),
        ("127.0.0.1", ["--backend", "embedded"], "--backend embedded does not use them"),
        ("127.0.0.1", ["--soc", "am68a,am69a"], "name one release and one --soc"),
        ("127.0.0.1", ["--sdk", "11_02_13_00"], "name one release and one --soc"),
    ],
)
def test_a_board_is_never_ignored(shared, board, arguments, message):
    register(shared.double)
    ended = command("run", "--sdk", TARGET.release.id, f"--board={board}", *arguments)
    assert (ended.status, message in ended.err) == (2, True)


def test_without_tools_a_board_is_no_prediction(shared):
    ended = command("run", "--sdk", TARGET.release.id, "--board", shared.rig.destination)
    assert (ended.status, "none are set up" in ended.err) == (2, True)
