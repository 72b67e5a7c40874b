"""The child of timing.py. It prints wall and CPU seconds and peak megabytes, and imports next to nothing.

A program inherits its parent's peak memory, so the benchmark, which is large, cannot start one itself.
"""

import os
import resource
import sys
import time


def program(*command: str) -> tuple[float, float, int]:
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
    _, status, usage = os.wait4(child, 0)
    taken = time.perf_counter() - start
    # Status 1 is a finding.
    if (code := os.waitstatus_to_exitcode(status)) not in {0, 1}:
        sys.exit(f"exit status {code}")
    return taken, usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def statement(setup: str, code: str) -> tuple[float, float, int]:
    """The memory is what the statement adds to the peak. It runs in a fork, whose peak starts afresh."""
    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    names: dict[str, object] = {}
    exec(setup, names)
    before, start, cpu_start = _peak(), time.perf_counter(), time.process_time()
    exec(code, names)
    return time.perf_counter() - start, time.process_time() - cpu_start, _peak() - before


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    *seconds, kibibytes = {"program": program, "statement": statement}[sys.argv[1]](*sys.argv[2:])
    print(*seconds, kibibytes * 1024 / 10**6)
