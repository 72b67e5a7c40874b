"""Every case that has a rewrite: afterwards its trigger is silent, and an exact one changes no output."""

from pathlib import Path

import onnx
import pytest

from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.toy import Toy
from tidl_regress.compare import compare
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.options import Config
from tidl_regress.scan.draft import apply, rewrite_of, rewritten
from tidl_regress.scan.equivalence import EXACT_LIMIT
from tidl_regress.scan.network import Network
from tidl_regress.targets import SOCS, Target, find_release

CASES = [case for case in load_catalog().cases.values() if case.has_toy and rewrite_of(case)]
TOYS = [Toy(case, variant, variant.flows[0]) for case in CASES for variant in case.variants]


@pytest.mark.parametrize("toy", TOYS, ids=lambda toy: f"{toy.case.id}-{toy.variant.name}")
def test_the_rewrite_takes_the_cause_away(toy):
    target = Target(
        find_release("11_00_07_00"), SOCS["am68a" if "am68a" in toy.variant.socs else toy.variant.socs[0]]
    )
    config, trial = Config(target, toy.job.options), Network(Path("toy.onnx"), toy.model)
    suspects = toy.triggered(target)
    assert suspects

    assert apply(toy.case, sorted(suspects), trial, config) == {}

    result = rewritten(trial)
    onnx.checker.check_model(result.model, full_check=True)
    assert toy.case.suspects(result.nodes(()), config) == []
    for side in ("input", "output"):
        assert getattr(result.model.graph, side) == getattr(toy.model.graph, side)
    error = compare(run_on_cpu(result.model, toy.job.inputs), toy.reference).error
    assert error <= (EXACT_LIMIT if rewrite_of(toy.case).exact else 0.01)
