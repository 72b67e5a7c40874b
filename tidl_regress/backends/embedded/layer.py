"""The axes, under the name that release 0.1.0 documents."""

from tidl_regress.offload.layer import H, W

__all__ = ["H", "W"]
