"""Imports onnx_ir without SymPy, which takes a third of a scan's time and serves only symbolic sizes."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

__all__ = ["ir"]

_UNTIL_USED = ("sympy", "onnx_ir._symbolic_shapes")


class _Deferred(ModuleType):
    """Imports the real module on first use. importlib's LazyLoader would do so at the `import` statement."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        _withdraw()
        return getattr(import_module(self.__name__), name)


def _withdraw() -> None:
    for name in _UNTIL_USED:
        if isinstance(sys.modules.get(name), _Deferred):
            del sys.modules[name]


try:
    sys.modules.update({name: _Deferred(name) for name in _UNTIL_USED if name not in sys.modules})
    import onnx_ir as ir
finally:
    _withdraw()
