"""What the site's log box is given: triage's index, and the patterns by which it reads a log."""

from collections.abc import Sequence
from typing import Any

from tidl_regress.catalog import Case
from tidl_regress.logs import facts, pasted
from tidl_regress.logs.signature import COLOUR
from tidl_regress.site.page import prose
from tidl_regress.triage import context
from tidl_regress.triage.clues import index_of
from tidl_regress.triage.matching import NEAR


def log_box_data(cases: Sequence[Case]) -> dict[str, Any]:
    index = index_of(cases)
    with_clues = {clue.case for clue in index.clues}
    patterns = {
        "colour": COLOUR.pattern,
        "speltOutColour": pasted.SPELT_OUT_COLOUR.pattern,
        "margin": pasted.MARGIN.pattern,
        "progressBar": pasted.PROGRESS_BAR.pattern,
        "eightBit": pasted.EIGHT_BIT.pattern.decode(),
        "control": pasted.CONTROL.pattern,
        "refusalTable": facts.REFUSAL_TABLE.pattern,
        "refusalRow": facts.REFUSAL_ROW.pattern,
        "operator": context.OPERATOR,
        "layer": context.LAYER,
        "place": context.PLACE,
        "soc": f"(?:{'|'.join(context.SOC_STEMS)}){context.SOC_REST}",
    }
    return {
        "cases": {
            entry.id: {**entry._asdict(), "way_out": prose(entry.way_out)}
            for entry in index.entries
            if entry.id in with_clues
        },
        "clues": [{**clue._asdict(), "check": clue.check and prose(clue.check)} for clue in index.clues],
        "releases": index.releases,
        "socs": index.socs,
        "binary": {"sample": pasted.SAMPLE, "oneIn": pasted.ONE_IN},
        "near": NEAR,
        "respelt": [*pasted.RESPELT.items()],
        "flowMarks": context.FLOW_MARKS,
        "layerOperators": context.LAYER_OPERATORS,
        "nodeListMarks": context.NODE_LIST_MARKS,
        "starts": [(text, phase.is_compile) for phase, texts in facts.STARTS.items() for text in texts],
        "releasePlaces": [*facts.RELEASE_PLACES.values()],
        "refusals": [*map(_for_javascript, facts.REFUSALS)],
        "patterns": {name: _for_javascript(pattern) for name, pattern in patterns.items()},
    }


def _for_javascript(pattern: str) -> str:
    return pattern.replace("(?P<", "(?<")
