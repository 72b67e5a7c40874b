"""What a backend is given: a model, its inputs and its options."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import onnx

from tidl_regress.compare import Frames
from tidl_regress.errors import UserError
from tidl_regress.options import FILE_OPTIONS, Options


@dataclass(frozen=True)
class Job:
    model: onnx.ModelProto
    inputs: Frames
    """They calibrate the model and are then run through it."""
    options: Options
    files: dict[str, bytes] = field(init=False, repr=False)
    """The contents of the files that options name, by option. Read once, so the digest is of what runs."""

    def __post_init__(self) -> None:
        named = {option: path for option in FILE_OPTIONS if (path := self.options.tidl.get(option))}
        object.__setattr__(
            self, "files", {option: _read(option, str(path)) for option, path in named.items()}
        )

    @cached_property
    def digest(self) -> str:
        """Changes whenever the model, the inputs, the options or their files do."""
        digest = hashlib.sha256(self.model.SerializeToString(deterministic=True))
        for frame in self.inputs:
            for name, data in sorted(frame.items()):
                digest.update(f"{name} {data.dtype} {data.shape}".encode() + data.tobytes())
        contents = {option: hashlib.sha256(content).hexdigest() for option, content in self.files.items()}
        digest.update(json.dumps(asdict(self.options.updated(contents)), sort_keys=True).encode())
        return digest.hexdigest()


def _read(option: str, path: str) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UserError(f"{option} names {path}, which cannot be read: {error.strerror}.") from None
