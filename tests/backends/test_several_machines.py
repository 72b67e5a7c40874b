"""One run spread over machines by pytest-xdist's ssh gateways. They, and their board, are on loopback."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.board_rig import board_rig
from tests.double import Double, fault
from tests.support import copy_case, edit, register
from tidl_regress.sweep.pinned import choose_models


def test_machines_share_a_board_and_only_the_case_that_wedged_it_is_blamed(tmp_path, home, monkeypatch):
    double = Double(tmp_path / "tools")
    register(double.misbehave(fault("wedge-with-errors", stage="board", group=1)))
    # Any of them would wedge the board, so whichever comes first is the guilty one.
    cases = {f"wedge_{size}": size for size in range(4, 8)}
    for name, size in cases.items():
        edit(copy_case("grouped_deconv", tmp_path / "cases", name) / "model.py", "size=8", f"size={size}")
    monkeypatch.chdir(tmp_path)
    with board_rig(tmp_path / "rig", double) as rig:
        (rig.bin / "ssh").symlink_to(shutil.which("ssh"))
        machine = f"ssh={rig.destination}//python={sys.executable}//env:TIDL_REGRESS_HOME={home}"
        status = pytest.main(
            [
                *("-p", "tidl_regress.pytest_plugin", "--capture=sys", "--assert=plain"),
                *("--dist=load", *(f"--tx={machine}//chdir={rig.home / name}" for name in ("one", "other"))),
                *(f"--sdk={double.release}", f"--board={rig.destination}", "--timeout=1.5"),
                *(f"--cases={tmp_path / 'cases'}", "--report=run.json", *cases),
            ]
        )
    assert status == pytest.ExitCode.TESTS_FAILED
    assert {path.name for path in rig.home.iterdir()} >= {"one", "other"}
    results = json.loads((tmp_path / "run.json").read_text())["results"]
    guilty, *rest = sorted(results, key=lambda result: result["verdict"] == "NOT_RUN")
    assert (guilty["outcome"]["kind"], guilty["outcome"]["stage"]) == ("hang", "board")
    assert "the healthy twin was not run: the board is wedged" in guilty["reason"]
    assert guilty["notes"] == ["after this hang the board failed its health check"]
    assert [(each["verdict"], "wedged" in each["reason"]) for each in rest] == [("NOT_RUN", True)] * 3


def test_machines_share_the_packs_of_a_sweep(tmp_path, home, monkeypatch):
    register(double := Double(tmp_path / "tools"))
    monkeypatch.chdir(tmp_path)
    with board_rig(tmp_path / "rig", double) as rig:
        (rig.bin / "ssh").symlink_to(shutil.which("ssh"))
        machine = f"ssh={rig.destination}//python={sys.executable}"
        homes = [tmp_path / name for name in ("one", "other")]
        for each in homes:
            shutil.copytree(home, each)
        status = pytest.main(
            [
                *("-p", "tidl_regress.pytest_plugin", "--capture=sys", "--assert=plain", "--dist=load"),
                *(f"--tx={machine}//env:TIDL_REGRESS_HOME={each}//chdir={each}" for each in homes),
                *(
                    f"--sdk={double.release}",
                    "--sweep",
                    "--ops=Elu",
                    "--report=run.json",
                ),
            ]
        )
    report = json.loads((tmp_path / "run.json").read_text())
    ran = [each for each in report["results"] if each["verdict"] == "PASS"]
    assert (status, report["complete"]) == (pytest.ExitCode.OK, True)
    assert sorted(each["case"] for each in report["results"]) == sorted(
        each.id for each in choose_models((), ["Elu"])
    )
    assert any(each["sweep"]["packed"] for each in ran)
    assert all(any(Path(each["artifacts"]).is_relative_to(own) for each in ran) for own in homes)
