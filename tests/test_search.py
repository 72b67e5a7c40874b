import pytest

from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.query import Query
from tidl_regress.catalog.search import rank, terms, words

CATALOG = load_catalog()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("quantisation", "Quantization"),
        ("pre-quantised", "prequantized"),
        ("TIDL-6889", "tidl 6889"),
        ("16-bit", "16 bits"),
        ("3-D", "3D"),
        ("TDA4VL", "j721s2"),
        ("it freezes", "stuck"),
    ],
)
def test_two_ways_to_write_a_thing_share_a_term(one, other):
    assert {*terms([*words(one)])} & {*terms([*words(other)])}


@pytest.mark.parametrize(
    ("query", "case"),
    [
        ("[Bug] PSPNet: segfault while compiling?!", "pspnet_compile_segfault"),
        ("grouped deconvoluton", "grouped_deconv"),
        ("model compile fails error libcgraph", "graphviz_library_missing"),
        ("is tidl6889 fixed", "grouped_deconv"),
    ],
)
def test_the_case_is_first(query, case):
    assert rank(CATALOG.cases.values(), query)[0].id == case


def test_lunrs_syntax_and_words_that_say_nothing_find_nothing():
    assert rank(CATALOG.cases.values(), "the * + ~ ^ : -") == []


def test_only_a_number_like_the_trackers_own_is_called_unknown():
    query = Query(["TIDL 9.2", "TIDL 10", "TIDL-6889", "and", "tidl#1234"])
    assert query.unknown_ids(CATALOG) == ["No case has the tracker id TIDL-1234."]
