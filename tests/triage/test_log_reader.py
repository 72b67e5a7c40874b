import gzip
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.triage.logs import OLD_REFUSALS
from tidl_regress.errors import UserError
from tidl_regress.logs import pasted
from tidl_regress.logs.alarms import failure_lines, harmless_lines, warning_lines
from tidl_regress.logs.facts import Facts, Phase, Refusal, read_facts
from tidl_regress.logs.pasted import Log, read_log, read_log_stream
from tidl_regress.logs.sieve import Sieve
from tidl_regress.logs.signature import MAX_GAP, find_fragments, flatten

quick = settings(max_examples=40)

NEW_COMPILE = """\
==== [Model Compilation Started] ====
|   TIDL Tools Version   |   11_00_07_00   |
|  C7x Firmware Version  |   10_01_04_00   |
| C7x      |    12 |    2 |
| CPU      |     3 |    x |
-----------------------------
| Node | Node Name | Reason |
-----------------------------
| LRN  | norm one  | Layer type not supported by TIDL |
| Pad  | 填充      | Padding is only supported for width/height axes |
-----------------------------
==== [Quantization & Calibration for subgraph_0 Started] ====
Subgraph Compiled with 0 Warnings and 1 Errors
"""
NEW_FACTS = Facts(
    "11_00_07_00",
    "the version table",
    Phase.COMPILED,
    subgraphs=2,
    offloaded=12,
    total=15,
    refused=(
        Refusal("LRN", "norm one", "Layer type not supported by TIDL"),
        Refusal("Pad", "填充", "Padding is only supported for width/height axes"),
    ),
)
STAMPS = ["", "2025-03-01T10:20:30.123Z ", "[2025-03-01 10:20:30,123] ", "[10:20:30] ", "[  12.345678] "]
STAMPS += ["Mar  1 10:20:30 ", "  78.312347 s:  "]
ENDS = ["\n", "\r\n", "\r", " \t\n\n", "\x1b[0m\n", "\n[=====>   ]  50 %\r"]
ENDS += ["\nFrames:  45%|████▌     | 9/20 [00:01<00:02,  5.0it/s]\r"]


@quick
@given(st.data())
def test_clutter_changes_nothing(data):
    clutter = st.tuples(st.sampled_from(STAMPS), st.sampled_from(ENDS))
    text = "".join(line.join(data.draw(clutter)) for line in NEW_COMPILE.splitlines())
    assert Log(text).flat == flatten(NEW_COMPILE)
    assert failure_lines(Log(text)) == ["Subgraph Compiled with 0 Warnings and 1 Errors"]


@quick
@given(
    st.text(
        st.characters(exclude_characters=[*":%.>&<[", *(odd for odd in pasted.RESPELT if not odd.isascii())])
    )
)
def test_without_clutter_a_log_is_flattened_as_for_any_signature(text):
    assert Log(text).flat == flatten(text)


@quick
@given(st.binary(max_size=200))
def test_any_bytes_are_read_or_refused_by_name(data):
    try:
        said = read_log_stream(io.BytesIO(data), "given")
    except UserError as error:
        said = str(error).removeprefix("given is ")
        assert said.startswith(("empty", "not text"))
    assert said.strip()


@quick
@given(*[st.text("ab \n", max_size=90).map(lambda text: text * 20)] * 2)
def test_a_quote_holds_the_match_and_stays_short(before, after):
    log = Log(f"{before}NEEDLE{after}")
    quote = log.quote(log.places("NEEDLE"))
    assert "NEEDLE" in quote
    assert quote in log.flat
    assert len(quote) <= 1000


@given(st.text("abAB1 é\n"), st.text("abcAB1 é"), st.text("abAB1 é\n"))
def test_the_sieve_passes_all_that_is_in_a_log(before, text, after):
    assert Sieve(before + text + after).passes(text.replace(" ", ""))


def test_the_sieve_stops_what_is_not():
    assert not Sieve("Alg Init for Layer # - 7 " * 50).passes("Segmentation fault")


def test_block_boundaries_change_nothing(monkeypatch):
    monkeypatch.setattr(pasted, "_BLOCK", re.compile(pasted._BLOCK.pattern.replace("262144", "7"), re.S))
    assert Log(NEW_COMPILE).flat == flatten(NEW_COMPILE)
    assert Log("word " * 3000).flat == flatten("word " * 3000)


@pytest.mark.parametrize(("gap", "starts"), [(MAX_GAP, [(2, 4)]), (MAX_GAP + 1, [])])
def test_fragments_must_be_close(gap, starts):
    assert find_fragments(["a(", "b"], f"b a({'-' * gap}b")[:1] == starts


@given(
    st.lists(st.sampled_from(["a", "b", "aa", "ab"]), min_size=1, max_size=4),
    st.lists(st.sampled_from(["a", "b", "-" * 199]), max_size=14).map("".join),
)
def test_a_signature_means_what_its_regular_expression_does(fragments, text):
    match = re.search(f".{{0,{MAX_GAP}}}?".join(f"({fragment})" for fragment in fragments), text)
    assert find_fragments(fragments, text) == (list(match.regs[1:]) if match else [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " "])
def test_facts_survive_saving(tmp_path, encoding, line_end):
    path = tmp_path / "données 日志.log"
    path.write_bytes(NEW_COMPILE.replace("\n", line_end).encode(encoding))
    assert read_facts(Log(read_log(path))) == NEW_FACTS


@pytest.mark.parametrize(
    "encodings",
    [("utf-8", "utf-16-le"), ("utf-8", "utf-16"), ("utf-16", "utf-8"), ("utf-16-le", "utf-16-le")],
)
@pytest.mark.parametrize("appended", ["Aborted\r\n", "Segmentation fault (core dumped)"])
def test_a_failure_appended_in_another_encoding_is_read(encodings, appended):
    data = b"".join(map(str.encode, ("All is well.\r\n" * 600, appended), encodings))
    [failure] = failure_lines(Log(read_log_stream(io.BytesIO(data), "log")))
    assert failure.endswith(appended.strip())


@quick
@given(st.text("ab \n", min_size=1), st.data())
def test_a_piece_of_the_tight_text_is_found_in_the_flat_one(text, data):
    log = Log(f"{text}a")
    start = data.draw(st.integers(0, len(log.tight) - 1))
    end = data.draw(st.integers(start + 1, len(log.tight)))
    first, last = log.in_flat((start, end))
    assert log.flat[first:last].strip() == log.flat[first:last]
    assert (len(log.flat[:first].replace(" ", "")), len(log.flat[:last].replace(" ", ""))) == (start, end)


def test_noise_and_warnings_are_no_failures():
    log = Log(
        """VX_ZONE_INFO: Globally Enabled VX_ZONE_ERROR
        MEM: ERROR: Failed to get dmaBufFd for virtPtr 0x1
        WARNING: Couldn't open perfSimTool file: x. Skipping Performance Simulation.
        * Network compiler returned with error or didn't executed *
        Subgraph Compiled Successfully"""
    )
    assert (failure_lines(log), len(harmless_lines(log))) == ([], 2)
    assert ["host emulation" in warning.why for warning in warning_lines(log)] == [True]


def test_each_form_of_refusal_of_9_0_is_read():
    refused = read_facts(Log(OLD_REFUSALS)).refused
    assert [(each.operator, each.count) for each in refused] == [("MatMul", 1), (None, 2), (None, 1)]


def test_other_encodings_and_a_stray_nul_leave_the_counts():
    data = b"\0" + NEW_COMPILE.encode("gbk")
    assert read_facts(Log(read_log_stream(io.BytesIO(data), "log"))).total == 15


def test_old_logs_name_some_refused_nodes_and_the_last_count_holds():
    facts = read_facts(
        Log("""Final number of subgraphs created are : 1, - Offloaded Nodes - 0, Total Nodes - 0
        Unsupported (import) TIDL layer type for ONNX op type --- LRN
        Unsupported (TIDL check) TIDL layer type --- Mul
        Unsupported (TIDL check) TIDL layer type --- Mul
        Preliminary subgraphs created = 3
        Final number of subgraphs created are : 3, - Offloaded Nodes - 7, Total Nodes - 10
        Layer type not supported by TIDL --- layer type - LRN, Node name -/norm""")
    )
    assert (facts.release, facts.stage) == (None, Phase.PARSING)
    assert (facts.subgraphs, facts.offloaded, facts.total) == (3, 7, 10)
    assert [(each.operator, each.node, each.count) for each in facts.refused] == [
        ("LRN", "/norm", 1),
        ("Mul", None, 2),
    ]


def test_a_link_to_a_tag_is_not_the_release():
    assert read_facts(Log("see edgeai-tidl-tools/blob/11_02_07_00/docs")).release is None
    assert read_facts(Log("/opt/edgeai-tidl-tools-10_01_04_00/tools")).release == "10_01_04_00"


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_a_harmless_line_does_not_hide_a_failure(line_end):
    healthy = f"VX_ZONE_ERROR:Enabled{line_end}** 2 WARNINGS 0 ERRORS **{line_end}"
    assert failure_lines(Log(healthy)) == []
    assert len(harmless_lines(Log(healthy))) == 1
    [failure] = failure_lines(Log(f"{healthy}VX_ZONE_ERROR:[vxVerifyGraph:9] it broke"))
    assert failure.endswith("it broke")


@pytest.mark.parametrize(
    ("before", "is_harmless"), [("Running float import", True), ("Network Compiler Traces", False)]
)
def test_a_missing_memory_plan_is_harmless_only_in_the_float_pass(before, is_harmless):
    log = Log(f"{before}\nWARNING: [TIDL_E_DATAFLOW_INFO_NULL] no room")
    assert (bool(harmless_lines(log)), bool(failure_lines(log))) == (is_harmless, not is_harmless)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (gzip.compress(NEW_COMPILE.encode(), mtime=0), "not text"),
        (bytes(99), "is empty"),
    ],
    ids=["empty", "blank", "gzip", "zeros"],
)
def test_what_is_no_log_is_refused(tmp_path, content, cause):
    (tmp_path / "x.log").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_log(tmp_path / "x.log")


def test_a_file_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(pasted, "read_log_stream", None)
    with (tmp_path / "huge.log").open("wb") as file:
        file.truncate(pasted.MAX_LOG_BYTES + 1)
    with pytest.raises(UserError, match="over 256 MiB"):
        read_log(tmp_path / "huge.log")


def test_a_stream_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(pasted, "MAX_LOG_BYTES", 10)
    with pytest.raises(UserError, match="is over"):
        read_log_stream(io.BytesIO(b"x" * 11), "Standard input")
