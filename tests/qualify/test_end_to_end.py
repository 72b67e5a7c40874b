"""From `tools install` to the page, with two releases of the double, both flows and a board on loopback."""

import json

from tests.board_rig import board_rig
from tests.double import Double, fault
from tests.mirror import publish, python_for
from tests.support import command, run_cases
from tidl_regress.qualify import runner_pool

OLD, NEW = "11_02_04_00", "11_02_13_00"


def test_from_install_to_the_page(tmp_path, require, monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setattr(
        runner_pool, "RERUNS", 0
    )  # each starts a dozen Pythons on the board; test_live.py has them
    old = Double(tmp_path / "old", OLD)
    new = Double(tmp_path / "new", NEW).misbehave(fault("wrong", stage="board", group=1))
    for double in (old, new):
        publish(tmp_path / "mirror", double)
        source = ["--mirror", tmp_path / "mirror", "--python", python_for(double.release, require)]
        installed = command("tools", "install", double.release, "--soc", "am68a", *source)
        assert installed.status == 0, installed.err

    page, what = tmp_path / "report.html", ["grouped_deconv", "--flow", "both"]
    with board_rig(tmp_path / "board", old) as rig:
        baseline, _ = run_cases(tmp_path, "--sdk", OLD, "--board", rig.destination, *what)
        assert baseline.status == 0, baseline
        rig.flash(new)
        sides = ["--baseline", tmp_path / "run.json", "--candidate", NEW]
        ended = command("qualify", *sides, "--board", rig.destination, *what, "-o", page, "--json")

    assert ended.status == 1, ended
    found = json.loads(ended.out)
    assert found["doubts"] == []
    assert {each["row"]: each["change"] for each in found["comparisons"]} == {
        "grouped_deconv": "regressed",
        "grouped_deconv (twin)": "same",
        "grouped_deconv[tidlrt]": "regressed",
        "grouped_deconv[tidlrt] (twin)": "same",
    }
    html = page.read_text()
    assert f"<h1>TIDL release qualification: {NEW} against {OLD}</h1>" in html
    assert "<th>am68a board</th>" in html
    assert html.count("<p>ok -&gt; wrong-output at board") == 2
    assert html.count('<circle class="worse"') == 4  # in the plots of errors and of compile times
