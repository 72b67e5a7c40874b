"""The config-file flow against the double's two programs, which exit with 0 whatever happened."""

from contextlib import closing

import numpy as np
import pytest

from tests.backends.test_tidl import TARGET, attempt
from tests.double import Double, fault, script
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.import_config import import_settings
from tidl_regress.errors import BrokenInstall, Unavailable, UserError
from tidl_regress.graphs import parse
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_release


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    double = Double(tmp_path_factory.mktemp("double") / "it's got spaces", TARGET.release.id)
    with closing(TidlBackend({TARGET: double.install}, timeout=60)) as backend:
        yield double, backend


@pytest.fixture
def run(shared, tmp_path):
    double, backend = shared

    def run(*faults, **job):
        double.misbehave(*faults)
        return attempt(backend, tmp_path / "kept", flow=Flow.TIDLRT, **job)[0]

    return run


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_inputs_and_outputs_keep_their_values_and_their_order(run, bits):
    model = parse("""g (float[1,2,4,6] z, uint8[3] a) => (small, big) {
        f = Cast<to=1>(a)  big = Neg(f)  [up] small = Tanh(z)
    }""")
    outcome = run(model=model, tidl={"tensor_bits": bits})
    assert outcome.kind == "ok"
    assert outcome.placement.offloaded == {"f", "big", "up"}


@pytest.mark.parametrize(
    ("does", "stage", "kind", "detail"),
    [
        ("segfault", "compile", "crash", "Segmentation fault"),
        ("quick-exit", "compile", "compile-error", "FATAL ERROR: told to"),
        ("quiet-exit", "compile", "compile-error", "model_tidl_net.bin was not written"),
        ("no-binaries", "compile", "compile-error", "model_tidl_io_1.bin was not written"),
        ("arm", "compile", "compile-error", "1 ERRORS"),
        ("say:Segmentation fault (core dumped)", "compile", "compile-error", "Segmentation fault"),
        ("say:Only for evaluation usage! Results are all random!", "compile", "compile-error", "random"),
        ("say:to fill the input tensor, Filling it with zero", "compile", "compile-error", "with zero"),
        ("say:to fill the input tensor, Filling it with zero", "host", "runtime-error", "with zero"),
        ("say:Error Type: TIDL_E_UNSUPPORTED_LAYER", "host", "runtime-error", "UNSUPPORTED_LAYER"),
        ("abort", "host", "crash", "Aborted"),
        ("quiet-exit", "host", "runtime-error", "holds 0 bytes, expected 16384"),
        ("unwritable", "host", "runtime-error", "Could not open outputs.bin"),
        ("loses-frame", "host", "runtime-error", "holds 12288 bytes"),
        ("wrong-shape", "host", "wrong-shape", "holds 15360 bytes"),
        ("wrong", "host", "wrong-output", "axis 1, index 0"),
    ],
)
def test_a_quiet_failure_is_an_outcome(run, does, stage, kind, detail):
    outcome = run(fault(does, stage=stage))
    assert (outcome.kind, outcome.stage) == (kind, stage)
    assert detail in outcome.detail


@pytest.mark.parametrize("key", ["inData", "tidlStatsTool"])
def test_a_skipped_calibration_says_nothing_about_the_model(run, key):
    with pytest.raises(BrokenInstall, match=f"skipped calibration: Couldn't open {key}"):
        run(fault(f"loses:{key}"))


def test_real_programs_are_run_and_a_crash_keeps_their_buffered_words(tmp_path, monkeypatch):
    monkeypatch.setenv("DOUBLE_EXECS", "1")
    double = Double(tmp_path / "real", TARGET.release.id)
    importer = double.tools / "tidl_model_import.out"
    # Like a C program, perl holds the line back unless it goes to a terminal.
    script(importer, """exec perl -e 'print "last words on $ARGV[0]\\n"; kill SEGV, $$' "$@" """)
    with closing(TidlBackend({TARGET: double.install}, timeout=60)) as backend:
        outcome, run = attempt(backend, tmp_path / "kept", flow=Flow.TIDLRT)
        assert (outcome.kind, "last words on /tmp/tidl_" in run.log) == ("crash", True)
        importer.unlink()
        with pytest.raises(BrokenInstall, match=r"lack tidl_model_import\.out"):
            attempt(backend, tmp_path / "second", flow=Flow.TIDLRT)


def settings_for(inputs="float[2,3,4,5] x", scale=1, release="09_02_09_00", **options):
    model = parse(f"g ({inputs}) => (y) {{ y = Identity(x) }}")
    frames = [{"x": frame["x"] * scale} for frame in seeded_inputs(model)]
    return import_settings(Job(model, frames, Options(**options)), find_release(release))


def test_options_and_shapes_become_the_importers_settings():
    options = {
        "tensor_bits": 16,
        "accuracy_level": 2,
        "advanced_options:quantization_scale_type": 1,
        "advanced_options:params_16bit_names_list": "007, b",
    }
    expected = {
        "numParamBits": 16,
        "numFeatureBits": 16,
        "calibrationOption": 132,
        "quantizationStyle": 3,
        "params16bitNamesList": "007,b",
        "numBatches": [2],
        "inNumChannels": [3],
        "inHeight": [4],
        "inWidth": [5],
        "inDIM1": None,
        "inElementType": [3],
        "inQuantFactor": [256],
    }
    settings = settings_for(scale=np.float32(100), tidl=options)
    assert {key: settings.get(key) for key in expected} == expected
    assert settings_for("float[2,3,4,5,6] x")["inDIM1"] == [2]


@pytest.mark.parametrize(("level", "calibration"), [(0, 4), (1, 4), (2, 132)])
def test_scale_type_4_calibrates_as_it_does_under_onnx_runtime(level, calibration):
    settings = settings_for(tidl={"accuracy_level": level, "advanced_options:quantization_scale_type": 4})
    assert settings["calibrationOption"] == calibration


@pytest.mark.parametrize(
    ("job", "error", "message"),
    [
        ({"tidl": {"deny_list": "Relu"}}, Unavailable, "no setting for deny_list=Relu"),
        ({"tidl": {"accuracy_level": 9}}, Unavailable, "no setting for accuracy_level=9"),
        ({"tidl": {"max_num_subgraphs": 1}}, Unavailable, "no setting for max_num_subgraphs"),
        ({"optimiser": True}, Unavailable, "optimiser"),
        ({"inputs": "int64[4] x"}, Unavailable, "input x, which is int64"),
        ({"tidl": {"advanced_options:num_cores": "1\nperfSimTool = x"}}, UserError, "cannot be written"),
    ],
)
def test_what_the_flow_cannot_say_is_never_dropped(job, error, message):
    with pytest.raises(error, match=message):
        settings_for(**job)
