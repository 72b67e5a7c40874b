"""No command writes over what it reads, however the path is spelt."""

import json
import os
from pathlib import Path

import onnx
import pytest

from tests.scan.models import conv_relu, report, write_case
from tests.support import command
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.files import write_whole

pytestmark = pytest.mark.usefixtures("no_packaged_cases")

TARGET = "--sdk 11_00_07_00 --soc am68a"
OPTION = "--option object_detection:meta_layers_names_list=arch.json"
RUN = f"run --capture=sys {TARGET} --model net.onnx"
QUALIFY = "qualify --baseline 11_00_06_00 --candidate 11_00_07_00 --model net.onnx"


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(conv_relu(), "net.onnx", save_as_external_data=True, location="net.data")
    for name in ("arch.json", "old.json", "check.sh", "toy.inputs.npz"):
        Path(name).write_text(name)
    write_case(tmp_path, report("11_00_07_00"))


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(line):
    before, ended = contents(), command(*line.split())
    assert (ended.status, contents()) == (2, before)
    return ended.err


@pytest.mark.parametrize("name", ["net.onnx", "net.data", "arch.json", "old.json"])
def test_every_spelling_of_every_input_is_refused(name):
    Path("soft").symlink_to(name)
    Path("here").symlink_to(".")
    os.link(name, "hard")
    for path in (name, f"absent/../{name}", "soft", "hard", f"here/{name}", "absent/../here/soft"):
        guard = Destinations(models=[Path("net.onnx")], files=["old.json"], options={"any": "arch.json"})
        with pytest.raises(UserError, match="never overwritten"):
            guard.file("-o", Path(path))


@pytest.mark.parametrize(
    "line",
    [
        f"{RUN} --report net.data",
        f"{RUN} --junitxml=net.data",
        f"{RUN} {OPTION} --report arch.json",
        f"{RUN} --cases cases --report cases/made_up/runs/run.json",
        f"{QUALIFY} --report net.data",
        f"{QUALIFY} {OPTION} -o arch.json",
        "qualify --baseline old.json --candidate 11_00_07_00 --report absent/../old.json",
        f"fix net.onnx {TARGET} -o absent/../net.onnx",
        f"fix net.onnx {TARGET} {OPTION} -o arch.json",
        f"fix net.onnx {TARGET} --cases cases -o cases/made_up/model.py",
        "reduce net.onnx --check ./check.sh<{} -o absent/../net.onnx",
        "reduce net.onnx --check ./check.sh<{} -o check.sh",
        f"reduce net.onnx {TARGET} --inputs toy.inputs.npz -o absent/../toy.onnx",
    ],
)
def test_each_command_knows_its_inputs(line):
    assert "never overwritten" in refusal(line)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (f"reduce net.onnx {TARGET} -o small.onnx --bundle absent/..", "not an empty folder"),
        (f"reduce net.onnx {TARGET} -o post --bundle post/inner", "another output"),
        (f"reduce net.onnx {TARGET} -o post/twin.onnx --bundle post", "another output"),
        (f"{QUALIFY} -o new/q.json --report new/absent/../q.json", "another output"),
        ("site -o absent/..", "not a built site"),
        ("new made_up --cases absent/../cases", "is there already"),
        ("explore --sdk 11_00_06_00,11_00_07_00 --soc am68a -o absent/../net.onnx", "is a file"),
    ],
)
def test_folders_and_outputs_that_collide(line, why):
    assert why in refusal(line)


def test_an_empty_selection_leaves_the_earlier_report():
    command(*RUN.split(), "--report", "run.json")
    ended = command(*RUN.split(), "--report", "run.json", "-k", "matches_nothing")
    assert (ended.status, "run.json was left as it was" in ended.out) == (5, True)
    assert len(json.loads(Path("run.json").read_text())["results"]) == 1


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode_and_its_link(mode):
    Path("old.json").chmod(mode)
    Path("link").symlink_to("old.json")
    write_whole(Path("link"), "new")
    assert (Path("old.json").read_text(), Path("old.json").stat().st_mode & 0o777) == ("new", mode)
