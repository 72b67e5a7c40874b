import json

import onnx
import pytest

from tests.support import command
from tidl_regress.backends.tidl.config_names import as_options
from tidl_regress.catalog import load_catalog

BATCH_CASE = "multi_batch_padding_overwrites_data"


@pytest.fixture
def scan(tmp_path):
    onnx.save(load_catalog().cases[BATCH_CASE].code.toy(batch=1), tmp_path / "m.onnx")

    def scan(*options, flow="tidlrt", sdk="8.4"):
        typed = [word for option in options for word in ("--option", option)]
        return command(
            "scan", tmp_path / "m.onnx", "--sdk", sdk, "--soc", "TDA4VM", "--flow", flow, "--json", *typed
        )

    return scan


def test_config_keys_become_the_runtimes_options():
    typed = {"numParamBits": 8, "numFeatureBits": 16, "quantizationStyle": 3, "debug_level": 1}
    assert as_options(typed) == {
        "tensor_bits": 16,
        "advanced_options:quantization_scale_type": 1,
        "debug_level": 1,
    }


def test_num_batches_sets_the_batch_that_is_scanned(scan):
    assert BATCH_CASE not in scan("inWidth=16", "inDIM1=1").out
    ended = scan("numBatches=10", "inData=frames.bin")
    assert BATCH_CASE in ended.out
    assert "takes no account of inData" in ended.err


@pytest.mark.parametrize(
    ("options", "flow", "message"),
    [
        (["numBatches=10"], "onnxrt", "Add --flow tidlrt"),
        (["numBatches=0"], "tidlrt", "a size above 0"),
        (["inDIM1=3"], "tidlrt", "no axis for the size 3"),
        (["calibrationOption=99"], "tidlrt", "64, 7, 132"),
        (["numParamBits=16", "tensor_bits=8"], "tidlrt", "disagree"),
    ],
)
def test_a_key_that_cannot_hold_is_refused(scan, options, flow, message):
    ended = scan(*options, flow=flow)
    assert (ended.status, message in ended.err) == (2, True)


def test_a_release_that_the_table_lacks_is_read_as_its_parent(scan):
    ended = scan(sdk="11_02_19_00")
    assert "11_02_19_00 is not in the table; its parent is 11_02_17_00" in ended.err
    assert "11_02_19_00" in json.loads(ended.out)[0].values()
