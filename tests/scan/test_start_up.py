"""What makes a scan start quickly must change no answer."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.scan.models import centernet_decoder, conv_relu, report, save, write_case
from tests.support import Ended, command, edit
from tidl_regress.catalog import PACKAGED_CASES, Case
from tidl_regress.catalog.remembered import packaged_catalog
from tidl_regress.catalog.status import Grade, status
from tidl_regress.files import HOME_VARIABLE
from tidl_regress.graphs import window
from tidl_regress.graphs.answers import unchanging
from tidl_regress.graphs.view import view
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_target
from tidl_regress.targets.compiled import read_toml


def test_remembered_cases_follow_an_edit_and_survive_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))
    root = write_case(tmp_path, report("10.1"))
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", root)
    page = root / "made_up" / "case.md"
    assert packaged_catalog().find("made_up").title == packaged_catalog().find("made_up").title
    page.write_text(page.read_text().replace("A made-up case", "Another title"))
    assert packaged_catalog().find("made_up").title == "Another title"
    (stored,) = tmp_path.glob("cache/cases/*/*")
    stored.write_bytes(stored.read_bytes()[:50])
    assert packaged_catalog().find("made_up").title == "Another title"


def test_a_remembered_status_is_the_same_and_follows_the_runs_and_the_toy(tmp_path, monkeypatch):
    case = Path(shutil.copytree(PACKAGED_CASES / "scale_before_grouped_conv", tmp_path / "ours"))
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", tmp_path)
    shutil.copy(PACKAGED_CASES / "sources.toml", tmp_path)
    setting = find_target("11_02_04_00", "am68a"), Flow.ONNXRT, None

    def remembered():
        catalog = packaged_catalog()
        (found,) = catalog.statuses(catalog.find("ours"), [setting])
        return found

    observed = remembered()
    assert observed == status(Case.read(case), *setting)
    assert observed.grade is Grade.SOURCE_BUILD
    with monkeypatch.context() as patch:
        patch.delattr("tidl_regress.catalog.status.status")
        assert remembered() == observed

    runs = {path: path.read_bytes() for path in case.glob("runs/*")}
    for path in runs:
        path.write_text('{"format": 1, "observations": []}')
    assert remembered().grade is not Grade.SOURCE_BUILD
    for path, content in runs.items():
        path.write_bytes(content)
    assert remembered() == observed
    edit(case / "model.py", "floats(3, ", "floats(5, ")
    assert remembered().grade is not Grade.SOURCE_BUILD


def test_a_kept_table_follows_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    (table := tmp_path / "table.toml").write_text("a = 1")
    assert read_toml(table) == read_toml(table) == {"a": 1}
    assert any((tmp_path / "__pycache__").iterdir())
    table.write_text("a = 2")
    assert read_toml(table) == {"a": 2}


def test_an_answer_about_a_node_is_kept_only_while_its_graph_is_unchanging():
    conv = view(conv_relu()).graph[0]
    with unchanging():
        assert window(conv) is window(conv)
    del conv.attributes["pads"]
    assert window(conv).pads == (0, 0, 0, 0)


def test_a_scan_that_ends_at_once_has_given_all_its_output_and_its_status(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    typed = ["scan", save(centernet_decoder(), tmp_path), "--sdk", "9.2", "--soc", "am68a", "--json"]
    ended = subprocess.run([sys.executable, "-m", "tidl_regress", *typed], capture_output=True, text=True)
    assert Ended(ended.returncode, ended.stdout, ended.stderr) == command(*typed)
    assert ended.returncode == 1


def test_sympy_waits_until_symbolic_sizes_need_it():
    code = """import sys, tidl_regress.graphs, onnx_ir
assert "sympy" not in sys.modules
assert (onnx_ir.SymbolicDim("max(n, 2)") + 1).evaluate({"n": 4}) == 5"""
    subprocess.run([sys.executable, "-c", code], check=True)
