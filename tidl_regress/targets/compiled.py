"""Keeps a parsed TOML file as Python keeps bytecode. Parsing the table took a twentieth of a scan."""

import pickle
import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from tidl_regress.files import write_whole


def read_toml(path: Path) -> dict[str, Any]:
    text, kept = path.read_bytes(), Path(cache_from_source(str(path))).with_suffix(".pickle")
    with suppress(Exception):  # a damaged pickle can raise anything
        source, content = pickle.loads(kept.read_bytes())
        if source == text:
            return dict(content)
    import tomllib

    parsed = tomllib.loads(text.decode())
    if not sys.dont_write_bytecode:
        with suppress(OSError):
            write_whole(kept, pickle.dumps((text, parsed)))
    return parsed
