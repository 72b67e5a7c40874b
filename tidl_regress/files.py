"""Where the project keeps its state, and writes that are whole or absent."""

import hashlib
import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from tidl_regress.errors import UserError

HOME_VARIABLE = "TIDL_REGRESS_HOME"


def data_home(*, create: bool = False) -> Path:
    """Holds what cannot be made again for free: the installed tools and their list."""
    import platformdirs

    if not os.environ.get(HOME_VARIABLE):
        return platformdirs.user_data_path("tidl-regress")
    home = Path(os.environ[HOME_VARIABLE]).expanduser().absolute()
    if create:
        home.mkdir(parents=True, exist_ok=True)
    # Taken for an empty home, a slip would hide the installs, and a real run would become predictions.
    if not home.exists():
        raise UserError(
            f"{HOME_VARIABLE} is {home}, which does not exist.", "Correct it, or make that folder."
        )
    return home


def cache_home() -> Path:
    """Holds what may be deleted at any time: stock runtimes, finished runs and their artifacts."""
    import platformdirs

    if os.environ.get(HOME_VARIABLE):
        return data_home() / "cache"
    return platformdirs.user_cache_path("tidl-regress")


@cache
def source_digest(*packages: str) -> str:
    """Changes with the code of these packages of the project, and so ends what was kept from that code."""
    sources = sorted(path for name in packages for path in (Path(__file__).parent / name).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def real_path(path: Path) -> Path:
    """Where a write to `path` lands: through links, and through `..` after a folder that does not exist."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device, which is written into and never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that neither a reader nor a crash meets half a file.

    A link stays a link, and a replaced file keeps its mode, and its owner where that is allowed.
    """
    data, real = content.encode() if isinstance(content, str) else content, real_path(path)
    if stream := next(filter(is_stream, (path, real)), None):
        stream.write_bytes(data)
        return
    real.parent.mkdir(parents=True, exist_ok=True)
    partial = real.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        old = real.stat() if real.exists() else None
        partial.touch(0o600 if old else 0o666, exist_ok=False)
        partial.write_bytes(data)
        if old:
            with suppress(OSError):
                os.chown(partial, -1, old.st_gid)
                os.chown(partial, old.st_uid, -1)
            partial.chmod(stat.S_IMODE(old.st_mode))
        partial.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
