"""An offload rule, under the name that release 0.1.0 documents."""

from tidl_regress.offload.rule import Rule, Source

__all__ = ["Rule", "Source"]
