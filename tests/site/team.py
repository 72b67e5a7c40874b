"""A team's private cases. Their reports and observations are made up for the tests."""

import json
from datetime import date

from tidl_regress.catalog import Case
from tidl_regress.catalog.observations import Observation, ObservationFile
from tidl_regress.catalog.toy import toy_of
from tidl_regress.outcome import Flow, Kind, Outcome, Stage

MARKUP = "</title><script>window.ran=1</script><img src=x onerror=window.ran=1> a|b `c` {{ 7*7 }} &amp; *d*"
MARKUP_LOG = f'{MARKUP}\n```\n\n# no heading\n<hr> href="/x"'

MODEL = '''
from tidl_regress.graphs import parse

TWIN = {"op": "Relu"}


def toy(op="Abs"):
    """<script>window.ran=1</script>
```
"""
    return parse(f"""toy (float[1,4,8,8] x) => (y) {{
        a = Neg(x)
        [culprit] b = {op}(a)
        y = Add(b, x)
    }}""")


def trigger(node, config):
    return node.op_type == "Abs"
'''


def write_case(root, name, header, title="A private case", prose="Text.", model=None):
    folder = root / name
    folder.mkdir(parents=True)
    sections = "".join(f"## {heading}\n{prose}\n\n" for heading in ("What you see", "Cause", "What to do"))
    (folder / "case.md").write_text(f"```toml\nformat = 1\n{header}\n```\n# {title}\n\n{sections}", "utf-8")
    if model:
        (folder / "model.py").write_text(model)
    return folder


def observe(folder, *runs):
    """Each run is a release, a SoC, the kind of outcome, and whether it is of today's toy."""
    digest = toy_of(Case.read(folder), "default", Flow.ONNXRT).job.digest
    for sdk, soc, kind, is_current in runs:
        seen = Observation(
            sdk=sdk,
            soc=soc,
            backend="tidl",
            variant="default",
            flow=Flow.ONNXRT,
            twin=False,
            last_stage=Stage.HOST,
            digest=digest if is_current else "of an earlier toy",
            fingerprint="made up",
            runtime="1.15.0",
            day=date(2026, 1, 1),
            outcome=Outcome(kind, Stage.HOST),
        )
        ObservationFile(format=1, observations=[seen]).write(folder / "runs" / seen.file_name)


def write_team_cases(root):
    every_grade = """
        kind = "defect"
        symptom = "wrong-output"
        operators = ["Abs"]
        toy = "guess"
        trigger = "broad"
        inferred = ["The width of the toy."]
        related = ["team_markup"]
        report = [
            { source = "Ticket 1", releases = ["10_00_08_00"], socs = ["TDA4VL"], conflict = "No rule." },
            { source = "Ticket 1", says = "fix-promised", releases = ["11.0"] },
            { source = "Ticket 2", socs = ["TDA4VM"] },
        ]"""
    observe(
        write_case(root, "team_grades", every_grade, model=MODEL),
        ("11_01_06_00", "am68a", Kind.WRONG_OUTPUT, True),
        ("11_02_04_00", "am68a", Kind.OK, True),
        ("11_02_04_00", "am69a", Kind.CRASH, False),
    )
    text = json.dumps(MARKUP)
    markup = f"""
        kind = "setup"
        symptom = "other"
        aliases = [{json.dumps("<script>window.ran=2</script>")}]
        keywords = ["zyzzyva", {text}]
        operators = [{text}, "../outside"]
        inferred = [{text}]
        signature = [{{ fragments = [{text}, "# no heading"], excerpt = {json.dumps(MARKUP_LOG)} }}]
        [[report]]
        source = {text}
        url = 'https://example.org/"onmouseover="window.ran=1'
        version = {text}
        note = {text}
        conflict = {text}"""
    prose = (
        f"{MARKUP}\n\n[link](javascript:window.ran=1) ![image](https://example.org/x.png)\n\n<div markdown>"
    )
    write_case(root, "team_markup", markup, MARKUP, prose)
