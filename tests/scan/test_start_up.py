"""What makes a scan start quickly must change no answer."""

import subprocess
import sys

from tests.scan.models import report, write_case
from tidl_regress.catalog.remembered import packaged_catalog


def test_remembered_cases_follow_an_edit_and_survive_a_damaged_cache(tmp_path, home, monkeypatch):
    root = write_case(tmp_path, report("10.1"))
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", root)
    page = root / "made_up" / "case.md"
    assert packaged_catalog().find("made_up").title == packaged_catalog().find("made_up").title
    page.write_text(page.read_text().replace("A made-up case", "Another title"))
    assert packaged_catalog().find("made_up").title == "Another title"
    (stored,) = (home / "cache").glob("cases-*")
    stored.write_bytes(stored.read_bytes()[:50])
    assert packaged_catalog().find("made_up").title == "Another title"


def test_sympy_waits_until_symbolic_sizes_need_it():
    code = """import sys, tidl_regress.graphs, onnx_ir
assert "sympy" not in sys.modules
assert (onnx_ir.SymbolicDim("max(n, 2)") + 1).evaluate({"n": 4}) == 5"""
    subprocess.run([sys.executable, "-c", code], check=True)
