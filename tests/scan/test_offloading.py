"""Nodes that a release refuses come off Arm, and compute what they did."""

import numpy as np
import onnx
import pytest

from tests.scan.models import report, save, write_case
from tests.scan.refused import REFUSED
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.scan import fix

NO_CASES = Catalog()


def fixed(model, folder, sdk="10.1", soc="am62a", **settings):
    return fix(save(model, folder), folder / "out.onnx", sdk, soc, catalog=NO_CASES, run=False, **settings)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_node_is_written_in_a_form_that_is_taken(tmp_path, name):
    sdk, model = REFUSED[name][0], REFUSED[name][1]()
    result = fixed(model, tmp_path, sdk)
    assert result.before.prediction.reasons
    assert (result.left, result.after.prediction.reasons, result.after.blocked) == ({}, {}, False)
    written, inputs = onnx.load(result.output), seeded_inputs(model, count=1)
    onnx.checker.check_model(written, full_check=True)
    np.testing.assert_allclose(
        run_on_cpu(written, inputs)[0]["y"], run_on_cpu(model, inputs)[0]["y"], atol=1e-5
    )


def test_a_node_that_the_user_denies_stays_as_it_is(tmp_path):
    result = fixed(REFUSED["neg"][1](), tmp_path, options={"deny_list": "Neg"})
    assert ([*result.after.arm[0].nodes.values()], result.changes) == (["Neg"], ())


def test_a_guard_stays_where_the_mask_is_an_input(tmp_path):
    model = parse(
        """net (float[1,4,4] x, float[1,4,4] mask) => (y) {
            a = MatMul(x, x)  b = Add(a, mask)  c = Softmax<axis=-1>(b)  d = IsNaN(c)  y = Where(d, zero, c)
        }""",
        zero=np.float32(0),
    )
    assert "may blank a whole row" in fixed(model, tmp_path).left["IsNaN on Arm"]


def test_a_node_stays_on_arm_where_that_is_plainly_cheaper(tmp_path):
    model = parse(
        "net (float[1,8,29,29] x) => (y) { y = Conv<kernel_shape=[3,3], strides=[27,27]>(x, w) }",
        w=weights(4096, 8, 3, 3),
    )
    assert "Arm is the cheaper place" in fixed(model, tmp_path, "11_02_04_00").left["Conv on Arm"]


def test_another_form_avoids_a_defect_that_has_no_rewrite(tmp_path):
    cases = write_case(tmp_path, report("11_02_04_00"), operator="Neg")
    path, catalog = save(REFUSED["neg"][1](), tmp_path), load_catalog([cases], packaged=False)
    result = fix(path, tmp_path / "out.onnx", "11_02_04_00", "am68a", catalog=catalog)
    assert (result.before.blocked, result.after.blocked, result.changes[0].case) == (True, False, "made_up")
