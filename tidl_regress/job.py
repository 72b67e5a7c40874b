"""What a backend is given: a model, its inputs and its options."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property

import onnx

from tidl_regress.compare import Frames
from tidl_regress.options import Options


@dataclass(frozen=True)
class Job:
    model: onnx.ModelProto
    inputs: Frames
    """They calibrate the model and are then run through it."""
    options: Options

    @cached_property
    def digest(self) -> str:
        """Changes whenever the model, the inputs or the options do."""
        digest = hashlib.sha256(self.model.SerializeToString(deterministic=True))
        for frame in self.inputs:
            for name, data in sorted(frame.items()):
                digest.update(f"{name} {data.dtype} {data.shape}".encode() + data.tobytes())
        digest.update(json.dumps(asdict(self.options), sort_keys=True).encode())
        return digest.hexdigest()
