from tidl_regress.text import columns, shortened, some


def test_a_count_never_stands_in_for_one_name():
    assert [some(list("abcd"[:count]), 2) for count in (2, 3, 4)] == ["a, b", "a, b, c", "a, b and 2 more"]
    assert shortened(list("abcd"), None) == list("abcd")


def test_columns_line_up_and_leave_no_trailing_space():
    assert columns([["", "one"], ["long", ""]]) == ["      one", "long"]
