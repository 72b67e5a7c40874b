"""Fetches one file, from TI or from a mirror, and makes sure that all of it came."""

import base64
import hashlib
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any, Self
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request, urlopen

from tidl_regress.errors import UserError
from tidl_regress.tools.sources import Download

SILENT_SECONDS = 60
CHUNK = 1 << 20


@dataclass(frozen=True)
class DownloadSite:
    """A folder, on the web or on disk, with a folder for each release below it."""

    url: str
    is_mirror: bool = False
    login: str | None = None
    """`user:password`, kept out of the URL so that no message shows it."""

    @classmethod
    def mirror(cls, typed: str) -> Self:
        typed = typed.strip()
        if "://" in typed and not typed.startswith("file://"):
            return cls._on_the_web(typed)
        folder = Path(os.path.expanduser(_path(typed)))  # noqa: PTH111 - pathlib's raises on an unknown user
        if not (typed and folder.is_dir()):
            without_login = re.sub(r"^[^/]*:[^/]*@", "", typed)
            raise UserError(
                f"The mirror {without_login!r} is neither a folder nor an http:// or https:// URL."
            )
        return cls(folder.absolute().as_uri(), is_mirror=True)

    @classmethod
    def _on_the_web(cls, typed: str) -> Self:
        try:
            parts = urlsplit(typed)
            usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.query or parts.fragment:
            raise UserError("A mirror's URL is that of a folder, as in https://[USER:PASSWORD@]HOST/PATH.")
        login, _, host = parts.netloc.rpartition("@")
        url = f"{parts.scheme}://{host}{quote(parts.path, safe='/%')}"
        return cls(url, is_mirror=True, login=unquote(login) or None)

    def address(self, path: str) -> str:
        return f"{self.url.rstrip('/')}/{quote(path)}"

    def shown(self, path: str) -> str:
        return _path(self.address(path))


def fetch(source: Download, mirror: DownloadSite | None, file: Path, say: Callable[[str], None]) -> str:
    """Save the source as `file`, and return its SHA-256."""
    origin = mirror or DownloadSite(source.base)
    for path in source.paths:
        where = origin.shown(path)
        if reply := _open(origin, path):
            say(f"Fetching {where}")
            with reply, file.open("wb") as saved:
                digest = _copy(reply, saved, where)
            if source.sha256 and digest != source.sha256:
                raise UserError(
                    f"{where} has the SHA-256 {digest}, and should have {source.sha256}. "
                    "If you have checked that it is the right file, give its checksum with --sha256."
                )
            return digest
    others = ", under this or TI's other names for the SoC" if len(source.paths) > 1 else ""
    way_out = "" if mirror else " If you have the files, use --mirror or `tidl-regress tools add`."
    raise UserError(f"There is no {origin.shown(source.paths[0])}{others}.{way_out}")


def _open(origin: DownloadSite, path: str) -> Any:
    """The reply, or None if there is no such file."""
    request = Request(origin.address(path), headers={"User-Agent": "tidl-regress"})
    if origin.login:
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(origin.login.encode()).decode()}"
        )
    try:
        return urlopen(request, timeout=SILENT_SECONDS)
    except HTTPError as error:
        error.close()
        if error.code == 404:
            return None
        why = f"the server answers {error.code} {error.reason}"
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, FileNotFoundError):
            return None
        why = _why(cause)
    way_out = "" if origin.is_mirror else " Check the network and https_proxy, or use --mirror."
    raise UserError(f"Cannot fetch {origin.shown(path)}: {why}.{way_out}")


def _copy(reply: Any, saved: IO[bytes], where: str) -> str:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    length = reply.headers.get("Content-Length", "")
    promised, digest = int(length) if length.isdecimal() else None, hashlib.sha256()
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task, received = bar.add_task("", total=promised), 0
        while chunk := _read(reply, where):
            if not received and chunk.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                raise UserError(f"{where} is a web page, not the file. It may be a login or an error page.")
            saved.write(chunk)
            digest.update(chunk)
            received += len(chunk)
            bar.update(task, completed=received)
    if promised is not None and received != promised:
        raise UserError(f"The download of {where} broke off after {received} of {promised} bytes. Try again.")
    return digest.hexdigest()


def _read(reply: Any, where: str) -> bytes:
    try:
        return bytes(reply.read1(CHUNK))
    except (OSError, HTTPException) as error:
        raise UserError(f"The download of {where} broke off: {_why(error)}. Try again.") from None


def _why(cause: BaseException | str) -> str:
    return str(getattr(cause, "strerror", None) or cause).rstrip(".")


def _path(address: str) -> str:
    """A file: URL as the path that it is. Anything else stays as it is."""
    return unquote(urlsplit(address).path) if address.startswith("file://") else address
