"""Where the project keeps its state, and writes that are whole or absent."""

import hashlib
import os
from functools import cache
from pathlib import Path

HOME_VARIABLE = "TIDL_REGRESS_HOME"


def data_home() -> Path:
    """Holds what cannot be made again for free: the installed tools and their list."""
    import platformdirs

    home = os.environ.get(HOME_VARIABLE)
    return Path(home).absolute() if home else platformdirs.user_data_path("tidl-regress")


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


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that neither a reader nor a crash meets half a file."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a pipe or a device, which must not be replaced
        return
    real = path.resolve()  # nor must a link
    real.parent.mkdir(parents=True, exist_ok=True)
    partial = real.with_name(f".{real.name}.{os.urandom(4).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
