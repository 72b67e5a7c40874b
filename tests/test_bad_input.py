"""Every command that takes a kind of input refuses a bad one alike. Each reader has its own tests."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest

from tests.scan.models import centernet_decoder, conv_relu
from tests.support import command, copy_case
from tidl_regress.backends.arm import ArmBackend
from tidl_regress.graphs import parse
from tidl_regress.graphs.names import rename
from tidl_regress.targets import find_target

TARGET = "--sdk 11_01_06_00 --soc am68a"
ARM = "--soc am68a --backend arm"
RUN_MODELS = [
    f"fix {{}} -o kept.onnx {TARGET}",
    "reduce {} -o kept.onnx --check false{{}}",
    "new made --from {} --cases private",
    f"run --capture=sys --model {{}} {TARGET} --report kept.json",
    f"qualify --model {{}} --baseline 11_01_06_00 --candidate 11_02_13_00 {ARM} -o kept.json",
    f"bisect --model {{}} --good 11_01_06_00 --bad 11_02_13_00 {ARM}",
]
READ_REPORTS = ["record {} --cases .", "qualify --baseline {0} --candidate {0} -o kept.json"]
HOSTILE = "\x1b[31m<img src=x>[b]`$(touch hit)`;\n# é中"


@pytest.fixture(autouse=True)
def _earlier_outputs_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kept = [Path("kept.onnx"), Path("kept.json")]
    for path in kept:
        path.write_text("earlier")
    yield
    assert [path.read_text() for path in kept] == ["earlier"] * 2


def refusal(line):
    ended = command(*line.split())
    assert (ended.status, ended.out) == (2, ""), ended
    (message,) = ended.err.strip().splitlines()
    return message


def as_process(line, **settings):
    return subprocess.Popen([sys.executable, "-m", "tidl_regress", *line.split()], text=True, **settings)


@pytest.mark.parametrize("line", RUN_MODELS, ids=lambda line: line.split()[0])
def test_a_model_that_is_cut_short_or_too_large(line):
    Path("short.onnx").write_bytes(conv_relu().SerializeToString()[:500])
    onnx.save(parse("net (float[1,1024,5120,5120] x) => (y) { y = Relu(x) }"), "huge.onnx")
    assert "short.onnx: the file is cut short" in refusal(line.format("short.onnx"))
    assert "huge.onnx: its tensors need 200.0 GiB" in refusal(line.format("huge.onnx"))
    assert not Path("private").exists()


@pytest.mark.parametrize("line", READ_REPORTS, ids=lambda line: line.split()[0])
@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 1, "res', "not JSON"), ("[" * 100_000, "not JSON"), ('{"format": 2}', "Upgrade")],
    ids=["short", "nested", "newer"],
)
def test_a_broken_report(line, content, cause):
    Path("run.json").write_text(content)
    message = refusal(line.format("run.json"))
    assert "run.json" in message
    assert cause in message


def test_a_broken_observation_hides_no_other_case():
    runs = copy_case("grouped_deconv", Path("private"), "mine") / "runs"
    runs.mkdir()
    (runs / "merged.json").write_text("<<<<<<< HEAD")
    ended = command(
        "cases", "--sdk", "09_02_09_00", "--operator", "ConvTranspose", "--cases", "private", "--json"
    )
    assert "merged.json: not JSON" in ended.err
    assert "grouped_deconv" in [case["id"] for case in json.loads(ended.out)]


def test_a_post_leaves_out_private_cases_and_the_toy_leads_to_a_new_one():
    copy_case("grouped_deconv", Path("private"), "our_secret")
    onnx.save(centernet_decoder(group=2), "net.onnx")
    check = ["--check", "! grep -q ConvTranspose {}", "--max-checks", "8"]
    ended = command("reduce", "net.onnx", "-o", "toy.onnx", *check, "--bundle", "post", "--cases", "private")
    assert "our_secret" in ended.out
    post = Path("post/post.md").read_text()
    assert ("grouped_deconv" in post, "our_secret" in post) == (True, False)
    assert "tidl-regress new ID --from toy.onnx" in ended.out


def test_a_runtime_that_cannot_be_fetched(home, monkeypatch):
    (home / "cache" / "runtimes").unlink()
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(home / "uv"))
    ended = command(*f"qualify --baseline 11_01_06_00 --candidate 11_02_13_00 {ARM}".split())
    assert (ended.status, ended.out) == (2, "")
    assert ended.err.splitlines()[-1].startswith("tidl-regress: Cannot install ONNX Runtime 1.15.0.")


def test_names_stay_text():
    model, path = centernet_decoder(), f"{HOSTILE}.onnx"
    rename(model, lambda name: name + HOSTILE)
    onnx.save(model, path)
    target = ["--sdk", "09_02_09_00", "--soc", "am68a"]
    for arguments in (
        ["scan", path, *target],
        ["fix", path, "-o", f"fixed {path}", *target],
        ["run", "--capture=sys", "-v", "--model", path, *target, "--junitxml", "junit.xml"],
    ):
        printed = command(*arguments).out
        assert "\\x1b[31m<img src=x>[b]`$(touch hit)`;\\n# é中" in printed
        assert "\x1b" not in printed
    assert "<img src=x>" in ElementTree.parse("junit.xml").find(".//testcase").get("name")
    assert not Path("hit").exists()


@pytest.mark.parametrize(
    "line",
    [
        "fix net.onnx -o kept.onnx --sdk 09_02_09_00 --soc am68a",
        f"run --capture=sys {TARGET} conv_6x6_kernel --report kept.json",
        "run --capture=sys --sdk 11_01_06_00 --soc am68a --backend arm ort_pad_maxpool_wrong",
    ],
    ids=["fix", "report", "cache"],
)
def test_a_full_disk(line):
    onnx.save(centernet_decoder(), "net.onnx")
    if "arm" in line:
        with closing(ArmBackend(60)) as backend:
            backend.tools(find_target("11_01_06_00", "am68a"))  # installed while there is room
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        ended = command(*line.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ended.status == 2
    assert (ended.err + ended.out).count("File too large") == 1
    assert not list(Path().glob(".*.partial"))


def test_a_closed_pipe_ends_quietly():
    with as_process("tools list", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 128 + signal.SIGPIPE)


def test_ctrl_c_ends_quietly():
    os.mkfifo("log")
    with as_process("triage log", stderr=subprocess.PIPE) as process, Path("log").open("w"):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == ("", 128 + signal.SIGINT)


def test_help_does_not_import_onnx():
    arguments = [sys.executable, "-X", "importtime", "-m", "tidl_regress", "--help"]
    ended = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"onnx", "numpy", "pytest"}
