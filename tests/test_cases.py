"""The self-check of every case, those of `--cases DIR` too; and that the self-check can fail."""

import pytest

from tests.support import copy_case, edit
from tidl_regress.catalog import Case, load_catalog
from tidl_regress.catalog.toy import is_current
from tidl_regress.check.problems import problems
from tidl_regress.errors import UserError

CATALOG = load_catalog()


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        catalog = load_catalog(metafunc.config.option.cases or ())
        names = [*catalog.cases, *catalog.broken]
        metafunc.parametrize(("name", "catalog"), [(name, catalog) for name in names], ids=names)


def test_case_is_sound(name, catalog):
    assert problems(catalog.find(name), catalog) == []


def test_no_packaged_observation_is_stale():
    stored = [(case, seen) for case in CATALOG.cases.values() for seen in case.observations]
    assert stored
    assert [(case.id, seen.file_name) for case, seen in stored if not is_current(case, seen)] == []


@pytest.mark.parametrize(
    ("original", "file", "old", "new", "problem"),
    [
        ("grouped_deconv", "model.py", "1) > 1", "1) > 99", "finds nothing in the toy"),
        ("grouped_deconv", "model.py", "1) > 1", "1) > 0", "fires on up of the twin"),
        ("grouped_deconv", "model.py", "4, 4),", "4, 4) * 0,", "hardly depend on its inputs"),
        (
            "grouped_deconv",
            "model.py",
            "4, 4),",
            "4, 4) * random.random(),",
            "from one build to the next",
        ),
        (
            "grouped_deconv",
            "model.py",
            "w=weights",
            "opset=21, w=weights",
            "Unsupported model IR version: 10",
        ),
        ("grouped_deconv", "model.py", "(x, w)", "(x, v)", "toy: up reads v, which nothing defines"),
        ("grouped_deconv", "model.py", "TWIN", "TWAIN", "must define TWIN"),
        ("grouped_deconv", "case.md", '"deconv_config_flow"', '"nothing"', "no case is named nothing"),
        ("ort_avgpool_ceil_mode", "model.py", ".mean()", ".max()", "disagrees with ONNX Runtime"),
        (
            "ort_avgpool_ceil_mode",
            "model.py",
            "def right_values",
            "def unused",
            "the two references disagree",
        ),
        (
            "ort_pad_maxpool_refused",
            "case.md",
            'fragments = ["Pad',
            'fragments = ["Stride',
            "does not match its excerpt",
        ),
        (
            "grouped_deconv",
            "model.py",
            "4, 4),",
            "4, 4) * (np.arange(8 // group) > 0).reshape(-1, 1, 1),",
            "after up would pass",
        ),
        ("reducemean_over_plane_on_arm", "model.py", "4, 4)}", "4, 4) / 50 + 1}", "too near the limit"),
        ("scores_joined_with_boxes", "model.py", "floats(pixels)", "floats(1)", "does it no harm"),
    ],
)
def test_the_self_check_finds(tmp_path, original, file, old, new, problem):
    folder = copy_case(original, tmp_path)
    edit(folder / file, old, new)
    edit(folder / "model.py", "from", "import random\nimport numpy as np\nfrom")
    assert any(problem in found for found in problems(Case.read(folder), CATALOG))


def test_an_exact_trigger_that_fires_on_a_healthy_model_is_refused(tmp_path):
    folder = copy_case("stale_value_info", tmp_path)
    edit(folder / "model.py", "return len(data)", 'return attribute(node, "group", 1) == 8 or len(data)')
    [problem] = problems(Case.read(folder), CATALOG)
    assert "marked exact, but fires on spatial of a healthy separable block" in problem
    edit(folder / "case.md", 'trigger = "exact"', 'trigger = "broad"')
    assert problems(Case.read(folder), CATALOG) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("keywords =", "keyword =", "keyword: unknown key"),
        ('says = "works"', 'say = "works"', r"report\.0\.say: unknown key"),
        ("format = 1", "format = 2", "this is format 2. Upgrade"),
        ("format = 1\n", "", "format: Field required"),
        ('"J721E"', '"J721F"', r"report\.0\.socs\.0: Unknown SoC .* j721e"),
        ('"8.2"', '"08_02_77_00"', r"report\.0\.releases\.0: Unknown release"),
        ("toy =", 'options = { deny_lst = "Conv" }\ntoy =', "options: Unknown compile option .* deny_list"),
        ("toy =", "options = { accuracy_level = true }\ntoy =", "takes 0 or 1"),
        ('toy = "sourced"', 'toy = "guess"', "cannot be exact"),
        ('kind = "defect"', "kind = defect", "line 3"),
        ("## Cause", "## Why", "come these sections"),
        ("```toml", "", "expected a ```toml block"),
    ],
)
def test_a_bad_header_names_file_and_field(tmp_path, old, new, message):
    folder = copy_case("grouped_deconv", tmp_path)
    edit(folder / "case.md", old, new)
    with pytest.raises(UserError, match=rf"grouped_deconv/case\.md: .*{message}"):
        Case.read(folder)


def test_a_case_pasted_from_a_page_and_saved_on_windows_reads_the_same(tmp_path):
    path = copy_case("computed_reshape_segfault", tmp_path) / "case.md"
    edit(path, "## Cause\n", "## Cause\nCafé 卷积\n")
    clean = Case.read(path.parent)
    path.write_text(path.read_text().replace(" ", "\N{NO-BREAK SPACE}"), "utf-8-sig", newline="\r\n")
    saved = Case.read(path.parent)
    assert (saved.header, saved.title, saved.sections) == (clean.header, clean.title, clean.sections)


def test_a_team_adds_observations_to_a_packaged_case_without_copying_it(tmp_path):
    name = "ort_pad_maxpool_wrong"
    packaged = CATALOG.cases[name]
    (tmp_path / name).mkdir()
    (tmp_path / name / "runs").symlink_to(packaged.folder / "runs")
    overlaid = load_catalog([tmp_path]).cases[name]
    assert (overlaid.folder, len(overlaid.observations)) == (packaged.folder, 2 * len(packaged.observations))


def test_cases_that_lie_too_deep_are_not_passed_over(tmp_path):
    copy_case("grouped_deconv", tmp_path / "vision", "ours")
    with pytest.raises(UserError, match="too deep"):
        load_catalog([tmp_path])
    assert "ours" in load_catalog([tmp_path, tmp_path / "vision"]).cases
