import os
import subprocess
import sys

import onnx
import pytest

from tests.reduce.support import network, ops, saved
from tests.support import command, eventually, is_alive

HAS_MUL = "! grep -q Mul {}"


def test_it_reduces_shows_progress_and_leaves_its_input_alone(tmp_path):
    path = saved(tmp_path)
    before = path.read_bytes()
    check = "grep -q ConvTranspose {} && exit 3; grep -q Conv {} && exit 4; exit 0"
    ended = command(
        "reduce", path, "-o", tmp_path / "toy.onnx", "--check", check, "--bundle", tmp_path / "post"
    )
    assert ended.status == 0
    assert ops(onnx.load(tmp_path / "toy.onnx")) == ["ConvTranspose"]
    assert "Reduced 16 nodes to 1 node" in ended.out
    assert "not the same: exit status 4" in ended.err
    assert path.read_bytes() == before
    repeat = [sys.executable, tmp_path / "post" / "repeat.py", "sh", "-c", check]
    assert subprocess.run(repeat, capture_output=True).stdout == b"Repeated: exit status 3\n"


@pytest.mark.parametrize("quoted", ["{}", "'{}'", '"{}"'])
def test_no_name_of_a_file_or_folder_reaches_the_shell(tmp_path, monkeypatch, quoted):
    nasty = tmp_path / "a b'\";$(touch hit)`touch hit`"
    nasty.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(nasty))
    path, out = saved(nasty, name="$(touch hit).onnx"), nasty / ";touch hit;.onnx"
    assert command("reduce", path, "-o", out, "--check", f"! grep -q Mul {quoted}").status == 0
    assert ops(onnx.load(out)) == ["Mul"]
    assert not (tmp_path / "hit").exists()


def test_a_check_that_hangs_is_ended_with_all_that_it_started(tmp_path):
    pids = tmp_path / "pids"
    check = f"grep -q Mul {{}} || exit 0; sleep 600 & echo $$ $! >> {pids}; wait"
    limits = ["--timeout", 0.25, "--max-checks", 2]
    ended = command("reduce", saved(tmp_path), "-o", tmp_path / "toy.onnx", "--check", check, *limits)
    assert "no end after 0.25 s" in ended.out
    eventually(lambda: not any(map(is_alive, pids.read_text().split())))


def test_ctrl_c_ends_the_check_and_writes_the_best_so_far(tmp_path):
    calls, out = tmp_path / "calls", tmp_path / "toy.onnx"
    interrupt = f"kill -INT {os.getpid()}; sleep 600"
    check = (
        f"echo $$ {{}} >> {calls}; if [ $(wc -l < {calls}) = 5 ]; then sleep 0.1; {interrupt}; fi; {HAS_MUL}"
    )
    ended = command("reduce", saved(tmp_path), "-o", out, "--check", check)
    assert ended.status == 130
    assert "Mul" in ops(onnx.load(out))
    assert len(ops(onnx.load(out))) < 16
    for pid, path in map(str.split, calls.read_text().splitlines()):
        assert not is_alive(pid)
        assert not os.path.lexists(path)


def test_a_check_that_wavers_is_reported(tmp_path):
    turn = tmp_path / "turn"
    check = f"grep -q Mul {{}} || exit 0; rm {turn} && exit 0; touch {turn}; exit 1"
    ended = command("reduce", saved(tmp_path), "-o", tmp_path / "toy.onnx", "--check", check)
    assert ended.status == 1
    assert "The check wavers" in ended.out


def test_a_dynamic_model_needs_its_shape(tmp_path):
    model = network()
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    arguments = ["reduce", saved(tmp_path, model), "-o", tmp_path / "toy.onnx", "--check", HAS_MUL]
    assert "--shape camera_in=1,3,?,16" in command(*arguments).err
    assert command(*arguments, "--shape", "camera_in=1,3,32,16").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --sdk and --soc, or --check"),
        (["--check", HAS_MUL, "--sdk", "11.0"], "either --sdk and --soc, or --check"),
        (["--check", HAS_MUL, "--bits", "16"], "go with --sdk"),
        (["--check", "false"], "needs {}"),
        (["--check", "true {}"], "exits 0 on the model"),
        (["--check", "./no-such-program {}"], "cannot be started"),
        (["--check", "./net.onnx {}"], "cannot be started"),
        (["--check", "grep 'Mul {}"], "not a valid command"),
        (["--check", "echo no such script; exit 2; {}"], "is not the cause (exit status 2: no such script)"),
        (["--check", HAS_MUL, "--timeout", "0"], "above 0"),
        (["--check", HAS_MUL, "-o", "."], "is a folder"),
        (["--check", HAS_MUL, "-o", "net.onnx/toy.onnx"], "Not a directory"),
        (["--check", HAS_MUL, "--bundle", "."], "not an empty folder"),
        (["--sdk", "11_00_06_00"], "one release, one SoC"),
        (["--sdk", "11_00_06_00", "--soc", "am68a", "--bits", "16"], "The model passes"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.onnx").symlink_to(saved(tmp_path, name="net.onnx"))
    ended = command("reduce", "net.onnx", "-o", "toy.onnx", *arguments)
    assert ended.status == 2
    assert message in ended.err.splitlines()[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.onnx", "net.onnx"]


def test_the_search_does_not_drift_to_an_exception_in_the_script(tmp_path):
    script = tmp_path / "check.py"
    script.write_text(
        "import sys\n"
        "model = open(sys.argv[1], 'rb').read()\n"
        "model.index(b'ConvTranspose')\n"
        "sys.exit(b'Mul' in model)\n"
    )
    check = f"{sys.executable} -S {script} {{}}"
    assert command("reduce", saved(tmp_path), "-o", tmp_path / "toy.onnx", "--check", check).status == 0
    assert sorted(ops(onnx.load(tmp_path / "toy.onnx"))) == ["ConvTranspose", "Mul"]
