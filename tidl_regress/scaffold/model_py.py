"""Writes model.py."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from tidl_regress import graphs
from tidl_regress.scaffold.layout import INDENT, WIDTH, bracketed, literal, returning_all
from tidl_regress.scaffold.parameters import Parameter, Place, parameters_between
from tidl_regress.scaffold.recipe import RecipeNode, RecipeTensor, ToyRecipe, Verbatim

BLANK = '''from tidl_regress.graphs import attribute, parse, weights

TWIN = {"group": 1}
PARAMETERS = {"group": [1, 2, 4, 8]}


def toy(group=8):
    raise NotImplementedError("an example: write your own toy, TWIN and trigger, and delete this line")
    return parse(
        f"""toy (float[1,8,16,16] x) => (y) {{
            y = Conv<group={group}, kernel_shape=[3,3]>(x, w)
        }}""",
        w=weights(8, 8 // group, 3, 3),
    )


def trigger(node, config):
    return attribute(node, "group", 1) > 1
'''

_LENGTHEN = """def with_long_names(model, **lengths):
    rename(model, lambda name: name.ljust(lengths.get(name, 0), "_"))
    return model"""

Parameters = Mapping[Place, Parameter]


def model_py(toy: ToyRecipe, twin: ToyRecipe, conditions: Sequence[str]) -> str:
    if parameters := parameters_between(toy, twin):
        each = list(parameters.values())
        top = [
            *bracketed("TWIN = {", [f'"{one.name}": {literal(one.in_twin)}' for one in each], "}"),
            *bracketed("PARAMETERS = {", [f'"{one.name}": {_between(one)}' for one in each], "}"),
        ]
        signature = bracketed("def toy(", [f"{one.name}={literal(one.in_toy)}" for one in each], "):")
        builder = [*signature, *_returning(toy, parameters, depth=1)]
    else:
        top = ['TWIN = {"healthy": True}']
        builder = ["def toy(healthy=False):", f"{INDENT}if healthy:", *_returning(twin, {}, depth=2)]
        builder += _returning(toy, {}, depth=1)
    blocks = [
        "\n".join(top),
        "\n".join(builder),
        *([_LENGTHEN] if toy.lengths or twin.lengths else []),
        "\n".join(["def trigger(node, config):", *returning_all(conditions)]),
    ]
    body = "\n\n\n".join(blocks)
    return f"{_imports(body)}\n\n{body}\n"


def _imports(body: str) -> str:
    used = [name for name in graphs.__all__ if re.search(rf"(?<![\w.]){name}\(", body)]
    lines = ["import numpy as np", ""] if re.search(r"\bnp\.", body) else []
    lines += bracketed("from tidl_regress.graphs import (", used, ")")
    if len(used) and lines[-1] != ")":
        lines[-1] = lines[-1].replace("(", "").replace(")", "")
    return "\n".join(lines + ["from tidl_regress.graphs.names import rename"] * (_LENGTHEN in body))


def _between(parameter: Parameter) -> str:
    """For `explore`: the whole numbers from the twin's value to the toy's, or else just those two."""
    ends = [parameter.in_twin, parameter.in_toy]
    if all(isinstance(end, int) for end in ends) and 1 < max(ends) - min(ends) < 1000:
        return f"range({min(ends)}, {max(ends) + 1})"
    return literal(ends)


def _returning(recipe: ToyRecipe, parameters: Parameters, depth: int) -> list[str]:
    margin = INDENT * depth
    arguments = _graph_text(recipe, parameters, depth + 1)
    if version := parameters.get(("opset",)):
        arguments.append(f"{margin}{INDENT}opset={version.name},")
    elif recipe.opset != 11:
        arguments.append(f"{margin}{INDENT}opset={recipe.opset},")
    for name, constant in recipe.constants.items():
        parameter = parameters.get(("constant", name))
        items = [f"*{parameter.name}"] if parameter else list(map(literal, constant.numbers))
        arguments += bracketed(f"{name}={constant.before}", items, f"{constant.after},", depth + 1)
    if not recipe.lengths:
        return [f"{margin}return parse(", *arguments, f"{margin})"]
    lengths = [f"{name}={length}" for name, length in recipe.lengths.items()]
    lengthened = bracketed("return with_long_names(", ["model", *lengths], ")", depth)
    return [f"{margin}model = parse(", *arguments, f"{margin})", *lengthened]


def _graph_text(recipe: ToyRecipe, parameters: Parameters, depth: int) -> list[str]:
    inputs = ", ".join(_tensor(tensor, parameters) for tensor in recipe.inputs)
    outputs = ", ".join(_tensor(tensor, {}) for tensor in recipe.outputs)
    steps = [_step(step, index, parameters) for index, step in enumerate(recipe.steps)]
    lines = [f'"""toy ({inputs}) => ({outputs}) {{', *steps, '}""",']
    # Holes are marked with backticks, so that the graph's own braces can be doubled first.
    if any("`" in line for line in lines):
        lines = [re.sub("`(.*?)`", r"{\1}", re.sub("[{}]", r"\g<0>\g<0>", line)) for line in lines]
        lines[0] = "f" + lines[0]
    margins = [INDENT * depth, *[INDENT * (depth + 1)] * len(steps), INDENT * depth]
    return [part for margin, line in zip(margins, lines, strict=True) for part in _wrapped(line, margin)]


def _wrapped(line: str, margin: str) -> list[str]:
    return textwrap.wrap(
        line,
        WIDTH,
        initial_indent=margin,
        subsequent_indent=margin + INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _tensor(tensor: RecipeTensor, parameters: Parameters) -> str:
    if parameter := parameters.get(("input", tensor.name)):
        return f"{tensor.type}`list({parameter.name})` {tensor.name}"
    if tensor.sizes is None:
        return f"{tensor.type}[] {tensor.name}" if tensor.type else tensor.name
    return f"{tensor.type}{_text(tensor.sizes) if tensor.sizes else ''} {tensor.name}"


def _step(step: RecipeNode, index: int, parameters: Parameters) -> str:
    attributes = ", ".join(
        f"{name}={_hole(parameter)}"
        if (parameter := parameters.get((index, name)))
        else _setting(name, value)
        for name, value in step.attributes.items()
    )
    outputs, inputs = (", ".join(name or '""' for name in names) for names in (step.outputs, step.inputs))
    return f"{outputs} = {step.operator}{f'<{attributes}>' if attributes else ''}({inputs})"


def _setting(name: str, value: Any) -> str:
    return f"{name}:ints=[]" if value == () else f"{name}={_text(value)}"


def _hole(parameter: Parameter) -> str:
    if isinstance(parameter.in_toy, tuple):
        return f"`list({parameter.name})`"
    return f'"`{parameter.name}`"' if isinstance(parameter.in_toy, str) else f"`{parameter.name}`"


def _text(value: Any) -> str:
    if isinstance(value, Verbatim):
        return value.text
    if isinstance(value, tuple):
        return f"[{(',' if len(value) <= 8 else ', ').join(map(_text, value))}]"
    return json.dumps(value) if isinstance(value, str) else repr(value)
