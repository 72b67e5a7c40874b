"""Compile options as they are typed: --option, --bits and --optimiser."""

import re
from collections.abc import Sequence

from tidl_regress.backends.tidl.config_names import as_options, is_config_key
from tidl_regress.errors import UserError
from tidl_regress.options import Options, OptionValue
from tidl_regress.outcome import Flow


def compile_options(options: Sequence[str], bits: int | None, optimiser: bool, flow: Flow) -> Options:
    tidl = dict(map(parse_option, options))
    if flow is Flow.TIDLRT:
        tidl = as_options(tidl)
    elif key := next(filter(is_config_key, tidl), None):
        raise UserError(f"{key} is a key of the config-file flow.", "Add --flow tidlrt.")
    if bits is not None and tidl.setdefault("tensor_bits", bits) != bits:
        raise UserError(f"--bits {bits} and --option tensor_bits={tidl['tensor_bits']} disagree.")
    return Options(tidl, flow, optimiser)


def parse_option(typed: str) -> tuple[str, OptionValue]:
    name, equals, value = map(str.strip, typed.partition("="))
    if not (name and equals):
        raise UserError(f"--option takes KEY=VALUE, as in accuracy_level=0, not {typed!r}.")
    if value.lower() in {"true", "false"}:
        return name, value.lower() == "true"  # which Options refuses, with the way out
    return name, int(value) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) else value
