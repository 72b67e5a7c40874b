import json
import struct

import pytest

from tests.support import command

V11_0, V11_0_PATCH, V11_2 = 0x20250429, 0x20250630, 0x20251208
TDA4VM, TDA4VL = 0, 0x101


def network(version=V11_0, device=TDA4VM, weight_bytes=1, dataflow=512):
    return struct.pack("<18I", version, device, 5, weight_bytes, *[0] * 12, dataflow, 0)


@pytest.fixture
def check(tmp_path):
    def check(*arguments, changed=None):
        files = {
            "allowedNode.txt": b"2\n2\n0\n1\n1\n3\n",
            "onnxrtMetaData.txt": b"numGraphNodes=4\r\n0:subGraphName=a\r\n1:subGraphName=b\r\n",
            "tempDir/graphvizInfo.txt": b"4\n2 norm LRN outputAdjNodes 1 3 diagInfo "
            b"UNSUPPORTED: Allowlisting : Layer name - norm : Too wide -- [x.cpp, 1]\n",
            **{f"{name}_tidl_net.bin": network() for name in "ab"},
            **{f"{name}_tidl_io_1.bin": bytes(94616) for name in "ab"},
            **(changed or {}),
        }
        (tmp_path / "zoo" / "artifacts" / "tempDir").mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if content is not None:
                (tmp_path / "zoo" / "artifacts" / name).write_bytes(content)
        return command("triage", tmp_path / "zoo", *arguments)

    return check


def both(content, part="net"):
    return {f"{name}_tidl_{part}.bin": content for name in "ab"}


def test_it_says_what_a_folder_is_for_and_how_it_was_cut(check):
    ended = check()
    assert ended.status == 0
    for part in ("are complete", "11_00_06_00", "am68pa", "3 of 4 nodes", "(2, 1)", "LRN (norm): Too wide"):
        assert part in ended.out


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"b_tidl_io_1.bin": None}, "Missing: b_tidl_io_1.bin"),
        ({"b_tidl_net.bin": None, "tempDir/b_tidl_net.bin": network()}, "only in tempDir"),
        ({"a_tidl_net.bin": b"version https://git-lfs" * 9}, "a_tidl_net.bin is empty, cut short or no"),
        ({"a_tidl_net.bin": network(V11_2)}, "two compiles are mixed"),
        ({"a_tidl_io_1.bin": bytes(9)}, "differ in size"),
        ({"allowedNode.txt": None}, "whole model would run on Arm"),
        ({"allowedNode.txt": b"2\n2\n0\n"}, "cut short"),
        ({"onnxrtMetaData.txt": None}, "onnxrtMetaData.txt is missing"),
    ],
)
def test_an_incomplete_folder_says_what_it_lacks(check, changed, problem):
    ended = check(changed=changed)
    assert (ended.status, "not complete" in ended.out, problem in ended.out) == (1, True, True)


@pytest.mark.parametrize("allowed", [None, b"3\n0\n1\n2\n"], ids=["config files", "tflite"])
def test_other_flows_need_only_their_binaries(check, allowed):
    assert check(changed={"allowedNode.txt": allowed, "onnxrtMetaData.txt": None}).status == 0


@pytest.mark.parametrize(
    ("board", "changed", "answer", "reason"),
    [
        ("11.0 TDA4VM", {}, "yes", "takes network version 0x20250429"),
        ("11.0 TDA4VL", both(network(device=TDA4VL)), "yes", "That of am69a is the same"),
        ("11.0 TDA4VL", {}, "no", "compiled for am68pa, not am68a"),
        ("11.0 TDA4VM", both(network(V11_0_PATCH)), "no", "update the board's firmware for 11_00_08_00"),
        ("11_00_08_00 TDA4VM", both(network(V11_0_PATCH)), "yes", "0x20250630"),
        ("11.0 TDA4VM", both(bytes(93976), "io_1"), "no", "93976 bytes"),
        ("11.0 TDA4VM", both(network(weight_bytes=4)), "no", "in float"),
        ("11.2 TDA4VM", both(network(V11_2, dataflow=0)), "no", "no memory plan"),
        ("9.2 TDA4VM", {}, "no", "another major release"),
        ("11_02_13_00 TDA4VM", both(network(V11_2)), "cannot tell", "is not known"),
        ("11_00_06_01 TDA4VM", {}, "cannot tell", "is not known"),
        ("11.0 TDA4VM", both(network(device=0xFF00FF00)), "cannot tell", "cannot be read"),
        ("11.0 TDA4VM", {"a_tidl_io_1.bin": None}, "no", "not complete"),
    ],
)
def test_whether_a_board_takes_them(check, board, changed, answer, reason):
    sdk, soc = board.split()
    ended = check("--sdk", sdk, "--soc", soc, "--json", changed=changed)
    fit = json.loads(ended.out)[0]["board"]
    assert (fit["answer"], fit["basis"], ended.status) == (answer, "predicted", int(answer == "no"))
    assert reason in " ".join(fit["reasons"])


def test_a_float_network_names_no_soc(check):
    assert "am68pa" not in check(changed=both(network(weight_bytes=4))).out


def test_a_board_needs_both_names(check):
    ended = check("--sdk", "11.0")
    assert (ended.status, "give both" in ended.err) == (2, True)
