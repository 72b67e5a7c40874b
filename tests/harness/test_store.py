"""The cache of runs keeps every result, and only so many bytes of artifacts."""

import os

import numpy as np

from tidl_regress.backends.base import Run
from tidl_regress.harness.store import RunStore, is_trimmed


def saved(store, key, size):
    folder = store.new_folder(key)
    (folder / "artifacts" / "tempDir").mkdir(parents=True)
    (folder / "artifacts" / "tempDir" / "net.bin").write_bytes(bytes(size))
    store.save(key, Run([{"y": np.float32([size])}], log=key), folder, reusable=True)
    return folder


def test_the_oldest_artifacts_go_first_and_their_results_stay(tmp_path, monkeypatch):
    monkeypatch.setattr("tidl_regress.harness.store.ARTIFACT_BYTES", 250_000)
    folders = []
    for age in range(4):
        folders.append(saved(RunStore(tmp_path), f"run{age}", 100_000))
        os.utime(folders[-1], (age, age))
    assert [(each / "artifacts").exists() for each in folders] == [False, False, True, True]
    assert list(map(is_trimmed, folders)) == [True, True, False, False]
    assert folders[1].stat().st_mtime == 1
    run, _ = RunStore(tmp_path).load("run0")
    assert (run.log, run.outputs[0]["y"].tolist()) == ("run0", [100_000])


def test_a_run_that_is_too_large_by_itself_stays_until_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr("tidl_regress.harness.store.ARTIFACT_BYTES", 1000)
    store = RunStore(tmp_path)
    large = saved(store, "large", 100_000)
    assert not is_trimmed(large)
    saved(store, "next", 500)
    assert is_trimmed(large)
