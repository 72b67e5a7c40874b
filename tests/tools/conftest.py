"""Every install here comes from a folder, or from a server that the test starts on loopback."""

import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.double import Double
from tests.mirror import publish
from tests.support import command
from tidl_regress.backends.worker import REPLY_MARK
from tidl_regress.tools import manage


@pytest.fixture(autouse=True)
def _no_way_out(monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")


class Mirror:
    def __init__(self, tmp_path):
        self.folder, self._built = tmp_path / "a mirror #1", tmp_path / "built"
        self.folder.mkdir()

    def double(self, release="11_01_06_00", soc="am68a", runtime=None):
        return Double(self._built / release / soc, release, soc, runtime)

    def publish(self, *named):
        return publish(self.folder, self.double(*named))

    def install(self, *arguments, release="11_01_06_00", soc="am68a", at=None):
        return command("tools", "install", release, "--soc", soc, "--mirror", at or self.folder, *arguments)


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path)


@pytest.fixture
def server(mirror):
    """Serves the mirror's folder. `server.answer(request)`, if it returns True, answers instead."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self)
            if not served.answer(self):
                super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=mirror.folder)) as served:
        served.url, served.requests = f"http://127.0.0.1:{served.server_port}", []
        served.answer = lambda _: False
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def write_greeter(path, runtime="1.15.0", providers=("TIDLCompilationProvider", "TIDLExecutionProvider")):
    """A "Python" that passes the probes at once, and can run nothing."""
    greeting = json.dumps({"runtime": runtime, "providers": providers, "package": str(path.parent)})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho '{REPLY_MARK}{greeting}'\nread _\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def greeter(tmp_path):
    return functools.partial(write_greeter, tmp_path / "venv" / "bin" / "python")


@pytest.fixture
def environments(monkeypatch):
    """Spares the seconds that uv takes. It lists the wheels and pins of each environment that was made."""
    made = []

    def new_environment(folder, python, purpose, may_fetch_python):
        assert not may_fetch_python, "with a mirror, uv must not go to GitHub"
        (folder / "lib" / f"python{python}").mkdir(parents=True)
        return folder / "bin" / "python"

    def install_packages(python, requirements, purpose):
        made.append([Path(requirement).name for requirement in requirements[2:]])
        write_greeter(python, runtime=made[-1][0].split("-")[1])

    monkeypatch.setattr(manage, "new_environment", new_environment)
    monkeypatch.setattr(manage, "install_packages", install_packages)
    return made


@pytest.fixture
def refused():
    """The one line with which a command ended in status 2."""

    def last_line(ended):
        assert ended.status == 2, ended
        [line] = [line for line in ended.err.splitlines() if line.startswith("tidl-regress: ")]
        assert ended.err.endswith(f"{line}\n")
        return line

    return last_line
