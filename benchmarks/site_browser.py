"""Serves a built site on this machine, and opens Debian's Chromium on it. The site's tests use it too."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[no_other_host])


def paste(home: Page, log: str) -> list[str]:
    """The ids of the cases that the home page's log box shows for a log."""
    home.fill("#log", "")
    expect(home.locator("#log-results")).to_be_empty()
    # `fill` would type the log, which is slow for a long one.
    home.locator("#log").evaluate(
        "(box, log) => { box.value = log; box.dispatchEvent(new Event('input')) }", log
    )
    home.wait_for_selector("#log-results p")
    return list(home.locator(".match-title").evaluate_all("all => all.map(a => a.href.split('/').at(-2))"))
