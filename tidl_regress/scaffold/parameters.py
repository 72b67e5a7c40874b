"""Finds the few values in which a toy and its twin differ, so that one function can build both."""

from dataclasses import dataclass, replace
from typing import Any

from tidl_regress.scaffold.recipe import ToyRecipe, Verbatim, fresh_name

MAX_PARAMETERS = 4

Place = tuple[str | int, ...]
"""Where a value stands in a recipe."""


@dataclass(frozen=True)
class Parameter:
    name: str
    in_toy: Any
    in_twin: Any


def parameters_between(toy: ToyRecipe, twin: ToyRecipe) -> dict[Place, Parameter]:
    """Empty if the two differ in their nodes or wiring, or in too many values."""
    if _skeleton(toy) != _skeleton(twin):
        return {}
    found: dict[Place, Parameter] = {}
    theirs = _values(twin)
    for place, (wanted, owner, value) in _values(toy).items():
        if value != (other := theirs[place][2]):
            taken = [parameter.name for parameter in found.values()]
            found[place] = Parameter(fresh_name(wanted, taken, owner), value, other)
    has_text = any(isinstance(parameter.in_toy, Verbatim) for parameter in found.values())
    return {} if has_text or len(found) > MAX_PARAMETERS else found


def _skeleton(recipe: ToyRecipe) -> object:
    return (
        [(tensor.name, tensor.type) for tensor in recipe.inputs],
        [(step.operator, sorted(step.attributes), step.inputs, step.outputs) for step in recipe.steps],
        {name: replace(constant, numbers=()) for name, constant in recipe.constants.items()},
        recipe.outputs,
        recipe.lengths,
    )


def _values(recipe: ToyRecipe) -> dict[Place, tuple[str, str, Any]]:
    """For each place: a name for it, what it belongs to, and its value."""
    values: dict[Place, tuple[str, str, Any]] = {("opset",): ("opset", "", recipe.opset)}
    for tensor in recipe.inputs:
        values["input", tensor.name] = (f"{tensor.name}_shape", "", tensor.sizes)
    for index, step in enumerate(recipe.steps):
        for name, value in step.attributes.items():
            values[index, name] = (name, step.operator, value)
    for name, constant in recipe.constants.items():
        values["constant", name] = (f"{name}_shape" if constant.is_shape else name, "", constant.numbers)
    return values
