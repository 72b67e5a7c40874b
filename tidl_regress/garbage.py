"""Python's search for cyclic garbage is slow where nearly all that is made stays alive."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

LARGE_SCAN = 1_000_000
"""More objects than a scan of 10,000 nodes makes."""


@contextmanager
def rare_collection(objects: int) -> Iterator[None]:
    """It searches only once that many more objects are alive."""
    thresholds = gc.get_threshold()
    gc.set_threshold(objects)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
