"""The driver against real tools. Skipped unless TIDL_TEST_TOOLS names them: see docs/tools.md."""

import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tidl_regress.backends.known_good import known_good_job
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.installs import install_in_environment
from tidl_regress.backends.tidl.traces import read_trace
from tidl_regress.compare import compare
from tidl_regress.errors import BrokenInstall
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_target

pytestmark = pytest.mark.skipif(not os.environ.get("TIDL_TEST_TOOLS"), reason="TIDL_TEST_TOOLS is not set")
TARGET = find_target(*os.environ.get("TIDL_TEST_TARGET", "11_02_04_00/am68a").split("/"))
both_flows = pytest.mark.parametrize("flow", [Flow.ONNXRT, Flow.TIDLRT])


@pytest.fixture(scope="module")
def install():
    tools, python = Path(os.environ["TIDL_TEST_TOOLS"]).absolute(), os.environ.get("TIDL_TEST_PYTHON")
    no_planner = not (tools / "ti_cnnperfsim.out").exists()
    return install_in_environment(tools, TARGET, python and Path(python), no_planner)


@pytest.fixture(scope="module")
def backend(install):
    with closing(TidlBackend({TARGET: install}, timeout=120)) as backend:
        yield backend


def error_of(backend, keep, model, options):
    job = Job(model, seeded_inputs(model, count=2), options)
    run = backend.run(job, TARGET, keep)
    assert (run.failure, run.placement.arm) == (None, ())
    return compare(run.outputs, run_on_cpu(model, job.inputs)).error


@both_flows
@pytest.mark.parametrize(
    ("tidl", "least", "most"),
    [
        ({"tensor_bits": 8}, 1e-5, 1e-2),
        ({"tensor_bits": 16}, 1e-11, 1e-5),
        ({"tensor_bits": 32}, 0, 1e-11),
        ({"advanced_options:quantization_scale_type": 4}, 1e-5, 1e-2),
    ],
)
def test_the_error_is_that_of_the_number_format(backend, tmp_path, flow, tidl, least, most):
    if "tensor_bits" not in tidl and not TARGET.soc.asymmetric_quantization:
        pytest.skip(f"{TARGET.soc} has no scale type 4")
    assert least <= error_of(backend, tmp_path / "run", known_good_job().model, Options(tidl, flow)) < most


@both_flows
def test_a_batch_is_the_axis_that_the_model_means(backend, tmp_path, flow):
    model = parse(
        "g (float[2,8,6,6] x) => (y) { c = Conv<kernel_shape=[1,1]>(x, w) y = Transpose<perm=[1,0,2,3]>(c) }",
        w=weights(4, 8, 1, 1),
    )
    assert error_of(backend, tmp_path / "run", model, Options(flow=flow)) < 1e-2


def test_a_log_file_takes_nothing_out_of_the_log(backend, tmp_path):
    good = known_good_job()
    options = Options({"advanced_options:log_file_name": str(tmp_path / "diverted")})
    run = backend.run(Job(good.model, good.inputs, options), TARGET, tmp_path / "run")
    assert "Subgraph Compiled" in run.log


def test_the_trace_of_indices_holds_the_indices(backend, tmp_path):
    model = parse("g (float[1,1,4,2] x) => (v, i) { v, i = TopK<axis=2>(x, k) }", k=np.array([2]))
    job = Job(model, seeded_inputs(model, count=1), Options({"tensor_bits": 32}))
    right = run_on_cpu(model, job.inputs)[0]["i"]
    backend.run(job, TARGET, tmp_path / "run")
    traces = backend.trace(job, TARGET, tmp_path / "run", tmp_path / "traced")
    path = next(trace.path for trace in traces if trace.tensors == ("i",))
    assert read_trace(path, right).tolist() == right.tolist()


def test_the_opposite_declaration_is_refused(install):
    misdeclared = install.model_copy(update={"no_planner": not install.no_planner})
    with pytest.raises(BrokenInstall, match="--no-planner"):
        TidlBackend({TARGET: misdeclared}, timeout=120).tools(TARGET)
