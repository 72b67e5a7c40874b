"""From an id, and perhaps a toy and its twin, to a folder."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

import tidl_regress
from tidl_regress.catalog import PACKAGED_CASES
from tidl_regress.catalog.case import ID_PATTERN
from tidl_regress.check.problems import MAX_TOY_BYTES
from tidl_regress.checkout import CHECKOUT
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError, gist
from tidl_regress.files import real_path
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.load import errors_about, load_model
from tidl_regress.graphs.nodes import variable_inputs
from tidl_regress.graphs.shapes import Shapes
from tidl_regress.graphs.view import view
from tidl_regress.options import NAME_LISTS, Options
from tidl_regress.scaffold.case_md import case_md
from tidl_regress.scaffold.model_py import BLANK, model_py
from tidl_regress.scaffold.recipe import ToyRecipe, recipe_of
from tidl_regress.scaffold.trigger import first_trigger

MAX_NODES = 100


@dataclass(frozen=True)
class CaseDraft:
    code: str
    options: Options
    operator: str | None = None
    guesses: tuple[str, ...] = ()
    """What the code holds that the files did not."""


def cases_folder(named: Path | None) -> Path:
    """Where a new case goes: the folder named or, from inside a checkout, its cases/."""
    if named is None:
        if CHECKOUT and Path.cwd().resolve().is_relative_to(CHECKOUT):
            return PACKAGED_CASES
        raise UserError("Name the folder for your cases with --cases DIR.")
    if named.resolve().is_relative_to(Path(tidl_regress.__file__).resolve().parent):
        raise UserError(f"{named} is inside the installed package, which an upgrade replaces. Name another.")
    if (real_path(named) / "case.md").exists():
        raise UserError(f"{named} is itself a case. Name the folder that holds the cases.")
    return named


def start_case(
    case_id: str, root: Path, toy: Path | None, twin: Path | None, shapes: Shapes, options: Options
) -> CaseDraft:
    """Writes the whole folder or nothing, and never over anything."""
    if not ID_PATTERN.fullmatch(case_id):
        raise UserError(f"An id has lower-case letters, digits and _, as in grouped_deconv, not {case_id!r}.")
    folder = Destinations().folder("--cases", root) / case_id
    for existing in (folder, PACKAGED_CASES / case_id):
        if existing.exists():
            raise UserError(f"{existing} is there already. Choose another id, or add your report to it.")
    if (twin or shapes) and not toy:
        raise UserError("--twin and --shape go with --from.")
    draft = _draft(toy, twin, shapes, options) if toy else CaseDraft(BLANK, options)
    page = case_md(case_id, draft.operator, draft.guesses, draft.options)
    folder.mkdir(parents=True)
    try:
        (folder / "model.py").write_text(draft.code, "utf-8")
        (folder / "case.md").write_text(page, "utf-8", "backslashreplace")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return draft


def _draft(toy_file: Path, twin_file: Path | None, shapes: Shapes, options: Options) -> CaseDraft:
    toy, recipe = _read(toy_file, shapes)
    guesses = []
    if twin_file:
        twin, twin_recipe = _read(twin_file, shapes)
        if twin_recipe == recipe:
            raise UserError(f"{twin_file}: as code it is the same as the toy, so it cannot be its twin.")
    else:
        twin, change = _guess_twin(toy)
        twin_recipe = recipe_of(twin)
        guesses.append(f"The twin, which has {change}. Nothing has shown that it works.")
    trigger = first_trigger(toy, twin)
    guesses.append(
        "The trigger, which is read off one toy"
        + ("." if trigger.spares_twin else " and cannot yet tell it from the twin.")
    )
    for which, each in {"toy": recipe, "twin": twin_recipe}.items():
        replaced = [name for name, constant in each.constants.items() if constant.replaced]
        if replaced and (which == "toy" or twin_file):
            guesses.append(f"The {which}'s weights: seeded values replace its own in {', '.join(replaced)}.")
    conditions = ["config.options.optimiser"] * options.optimiser + trigger.conditions
    code = model_py(recipe, twin_recipe, conditions)
    _try_out(code, toy_file)
    return CaseDraft(code, _renamed(options, recipe), trigger.operator, tuple(guesses))


def _read(path: Path, shapes: Shapes) -> tuple[onnx.ModelProto, ToyRecipe]:
    model = load_model(path, shapes)
    with errors_about(path):
        nodes, size = len(model.graph.node), model.ByteSize()
        if nodes > MAX_NODES or size > MAX_TOY_BYTES:
            raise UserError(
                f"it has {nodes:,} nodes and {size:,} bytes, and a toy has at most {MAX_NODES} and "
                f"{MAX_TOY_BYTES:,}. Shrink it first with `tidl-regress reduce`."
            )
        try:
            onnx.checker.check_model(model)
        except onnx.checker.ValidationError as error:
            raise UserError(f"it is not a valid model: {str(error).splitlines()[0]}") from None
        if not any(map(variable_inputs, view(model).graph)):
            raise UserError("no node of it reads an input")
        return model, recipe_of(model)


def _guess_twin(toy: onnx.ModelProto) -> tuple[onnx.ModelProto, str]:
    """The toy up to its last node, which gives way to a harmless one."""
    last = next(node for node in reversed(view(toy).graph) if variable_inputs(node))
    source = variable_inputs(last)[0]
    is_float = source.dtype is not None and source.dtype.is_floating_point()
    harmless = "Relu" if is_float and last.op_type != "Relu" else "Identity"
    result = next(value.name for value in last.outputs if value.name)
    nodes, needed = [onnx.helper.make_node(harmless, [source.name or ""], [result])], {source.name}
    for node in reversed(toy.graph.node):
        if needed.intersection(node.output):
            nodes.insert(0, node)
            needed.update(filter(None, node.input))
    inputs = [value for value in toy.graph.input if value.name in needed]
    output = onnx.helper.make_empty_tensor_value_info(result)
    graph = onnx.helper.make_graph(nodes, "twin", inputs, [output], toy.graph.initializer)
    twin = onnx.helper.make_model(graph, opset_imports=toy.opset_import)
    change = f"{harmless} in place of the last {last.op_type}"
    return onnx.shape_inference.infer_shapes(twin, data_prop=True), change


def _try_out(code: str, source: Path) -> None:
    written: dict[str, Any] = {}
    try:
        exec(code, written)
        for model in written["toy"](), written["toy"](**written["TWIN"]):
            run_on_cpu(model, seeded_inputs(model, count=1))
    except Exception as error:  # the errors of onnx and ONNX Runtime share no base class
        raise UserError(
            f"{source}: written as code, it or its twin does not run on the CPU: {gist(error)}"
        ) from None


def _renamed(options: Options, recipe: ToyRecipe) -> Options:
    """Options that name nodes follow them to their new names."""
    for option in NAME_LISTS:
        if listed := options.listed(option):
            if unknown := [name for name in listed if name not in recipe.names]:
                raise UserError(f"{option} names what the toy does not have: {', '.join(unknown)}")
            options = options.updated({option: ", ".join(recipe.names[name] for name in listed)})
    return options
