import os

import pytest

pytest_plugins = ["tidl_regress.pytest_plugin"]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole test suite runs in parallel by default. Chosen tests, and a run with --sdk, do not."""
    option = config.option
    if option.help:  # the paths are then not parsed
        return
    whole_suite = not (option.sdk or option.file_or_dir or option.keyword or option.usepdb)
    if whole_suite and getattr(option, "numprocesses", 0) is None and not hasattr(config, "workerinput"):
        option.numprocesses, option.dist = min(os.cpu_count() or 1, 4), "loadfile"
