import ast
import gc
import sys
import time
from multiprocessing.pool import ThreadPool

import numpy as np

from tidl_regress.backends import worker
from tidl_regress.backends.sandbox import error_at
from tidl_regress.outcome import Stage


def test_threads_read_outputs_while_garbage_is_collected(tmp_path):
    """As `qualify` does. Python 3.11.7 raises SystemError if the threads parse numpy's headers at once."""
    path = str(tmp_path / "outputs.npz")
    worker.save_frames(path, [{"y": np.ones((1, 2, 3))}])

    def read(depth):
        return read(depth - 1) if depth else worker.load_frames(path)[0]["y"].sum()

    def let_others_run(phase, info):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(0.001)

    threshold = gc.get_threshold()
    gc.set_threshold(1)
    gc.callbacks.append(let_others_run)
    try:
        with ThreadPool(4) as pool:
            sums = pool.map(read, range(40), chunksize=1)
    finally:
        gc.callbacks.remove(let_others_run)
        gc.set_threshold(*threshold)
    assert sums == [6] * 40


def test_an_outcome_names_no_folder_of_the_machine():
    said = "node /head/Conv: no /tmp/tidl_ab12/artifacts/a.bin -- [/home/me/src/import.cpp, 461]"
    assert error_at(Stage.COMPILE, said).detail == "node /head/Conv: no artifacts/a.bin -- [import.cpp, 461]"
